import { randomBytes } from 'node:crypto';

/** Only the panel's own script runs, and nothing at all is loaded but its own style sheet and font. */
export function pageOf(assets: { source: string; script: string; style: string }): string {
  const nonce = randomBytes(16).toString('hex');
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${assets.source}`,
    `font-src ${assets.source}`,
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Muster run</title>
<link rel="stylesheet" href="${assets.style}">
</head>
<body><div id="panel"></div><script nonce="${nonce}" src="${assets.script}"></script></body>
</html>`;
}
