import { createHash } from 'node:crypto';

/** A tree is a map from paths to texts. */
export type Files = Record<string, string>;

export const changedPaths = (a: Files, b: Files) =>
  [...new Set([...Object.keys(a), ...Object.keys(b)])].filter((path) => a[path] !== b[path]).sort();

export function withFile(files: Files, path: string, text: string | undefined): Files {
  const { [path]: _, ...others } = files;
  return text === undefined ? others : { ...others, [path]: text };
}

/** Merges three ways by whole files: a file that both sides changed differently is a conflict. */
export function mergeFiles(base: Files, ours: Files, theirs: Files) {
  let files = ours;
  const conflicts: string[] = [];
  for (const path of changedPaths(base, theirs)) {
    const clashes = ours[path] !== base[path] && ours[path] !== theirs[path];
    if (clashes) conflicts.push(path);
    const marked = `<<<<<<< ours\n${ours[path] ?? ''}=======\n${theirs[path] ?? ''}>>>>>>> theirs\n`;
    files = withFile(files, path, clashes ? marked : theirs[path]);
  }
  return { files, conflicts };
}

/** Holds as much of git as the workflows' rules can tell apart. */
export class Repository {
  readonly commits = new Map<string, { parents: string[]; files: Files; message: string }>();
  /** Each branch has all the commits that it has pointed to, oldest first. */
  readonly reflogs = new Map<string, string[]>();

  commit(parents: string[], files: Files, message: string) {
    const id = createHash('sha1')
      .update(JSON.stringify([parents, files, message]))
      .digest('hex');
    this.commits.set(id, { parents, files, message });
    return id;
  }

  tip(branch: string) {
    return this.reflogs.get(branch)?.at(-1);
  }

  point(branch: string, commit: string) {
    this.reflogs.set(branch, [...(this.reflogs.get(branch) ?? []), commit]);
  }

  /** `ref` is a branch, or the start of a commit's id. */
  resolve(ref: string) {
    const id = this.tip(ref) ?? [...this.commits.keys()].find((known) => known.startsWith(ref));
    if (!id) throw new Error(`There is no commit or branch "${ref}".`);
    return id;
  }

  files(ref: string) {
    return this.commits.get(this.resolve(ref)).files;
  }

  /** Lists the commit and its ancestors, newest first. */
  history(ref: string) {
    const found = new Set([this.resolve(ref)]);
    for (const id of found) for (const parent of this.commits.get(id).parents) found.add(parent);
    return [...this.commits.keys()].filter((id) => found.has(id)).reverse();
  }

  contains(ref: string, commit: string) {
    return this.history(ref).includes(commit);
  }

  mergeBase(a: string, b: string) {
    return this.history(a).find((id) => this.contains(b, id));
  }

  /** Lists the subjects of the commits in `from..to`, newest first. */
  subjects(from: string, to: string) {
    const added = this.history(to).filter((id) => !this.contains(from, id));
    return added.map((id) => this.commits.get(id).message.split('\n')[0]);
  }

  mergedFiles(ours: string, theirs: string) {
    return mergeFiles(this.files(this.mergeBase(ours, theirs)), this.files(ours), this.files(theirs));
  }

  merge(ours: string, theirs: string, message: string) {
    if (this.contains(ours, theirs)) return { head: ours };
    if (this.contains(theirs, ours)) return { head: theirs };
    const { files, conflicts } = this.mergedFiles(ours, theirs);
    return conflicts.length > 0 ? { conflicts } : { head: this.commit([ours, theirs], files, message) };
  }

  /** Shows each changed file as its lines that went and its lines that came. */
  diff(from: string, to: string) {
    const [before, after] = [this.files(from), this.files(to)];
    const sections = changedPaths(before, after).map((path) => {
      const [old, now] = [before, after].map((files) => files[path]?.trimEnd().split('\n') ?? []);
      return [
        `diff --git a/${path} b/${path}`,
        ...(path in after ? [] : ['deleted file mode 100644']),
        ...old.filter((line) => !now.includes(line)).map((line) => `-${line}`),
        ...now.filter((line) => !old.includes(line)).map((line) => `+${line}`),
      ].join('\n');
    });
    return `Commits:\n${this.subjects(from, to).reverse().join('\n')}\n\n${sections.join('\n')}\n`;
  }
}
