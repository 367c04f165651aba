// Rust keeps unit tests in the file that they test, by custom in a module at its end.

const TEST_MODULE = /^#\[cfg\(test\)\]\s*(#\[.*\]\s*)*(pub(\(\w+\))? )?mod \w+ \{/m;
const DECLARED_MODULE = /^#\[cfg\(test\)\]\s*(#\[.*\]\s*)*(pub(\(\w+\))? )?mod \w+;\r?\n?/gm;
const TEST = /#\[(\w+::)*\w*test\b|#\[cfg\((all\()?test\b/;

/**
 * Returns the file with the code of `before` and the tests of `after`. Returns undefined if it has tests that cannot
 * be taken apart from its code, as in a new file, which nothing on the base would compile.
 */
export function withRustTests(before: string | undefined, after: string): string | undefined {
  const [old, now] = [split(before ?? ''), split(after)];
  if (TEST.test(old.code) || TEST.test(now.code)) return undefined;
  if (old.tests === now.tests) return before ?? '';
  return before === undefined ? undefined : `${old.code}\n${now.tests}`;
}

function split(text: string): { code: string; tests: string } {
  const start = text.search(TEST_MODULE);
  const tail = start < 0 ? '' : text.slice(start);
  // A module that closes before the end of the file may have code after it.
  const module = tail.trimEnd().slice(0, -1).includes('\n}') ? '' : tail;
  const above = text.slice(0, text.length - module.length);
  return {
    code: above.replace(DECLARED_MODULE, ''),
    tests: [...(above.match(DECLARED_MODULE) ?? []), module].join(''),
  };
}
