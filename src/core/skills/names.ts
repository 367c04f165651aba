const MAX_NAME_LENGTH = 64;

/** Says why a name cannot be used for a file and a git ref on every system. The words follow the name in a sentence. */
export function nameProblem(name: string): string | undefined {
  if (name.length > MAX_NAME_LENGTH) return `is longer than ${MAX_NAME_LENGTH} characters`;
  if (!/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]*$/u.test(name)) {
    return 'must begin with a letter or a digit, and hold only letters, digits, - and _';
  }
  return /^(con|prn|aux|nul|com\d|lpt\d)$/i.test(name) ? 'is the name of a device on Windows' : undefined;
}

export function kebabCase(text: string): string {
  const words = text.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return words.join('-').toLowerCase();
}

/** Two file names give the same result if a disk that ignores letter case takes them for one file. */
export function folded(name: string): string {
  return name.normalize().toLowerCase();
}
