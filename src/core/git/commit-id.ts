/** Tells whether the text is the full id of a commit, in a SHA-1 or a SHA-256 repository. */
export function isCommitId(text: string): boolean {
  return /^[0-9a-f]{40,64}$/.test(text);
}
