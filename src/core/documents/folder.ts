import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { namesIn } from '../files';
import { pathWithin } from '../path-within';
import { InputError } from '../problem';

export interface YamlFile {
  /** This is the file's name without its extension. */
  name: string;
  file: string;
}

/** A project keeps its settings and skills in this folder. */
export function formationDir(root: string): string {
  return join(root, '.formation');
}

/** Lists a folder's YAML files by name, in any letter case, with `.yaml` before `.yml`. Hidden files are left out. */
export function yamlFilesIn(dir: string): YamlFile[] {
  return namesIn(dir)
    .flatMap((entry) => {
      const name = /^([^.].*)\.ya?ml$/i.exec(entry)?.[1];
      return name ? [{ name, file: join(dir, entry), order: `${name}\0${entry}`.toLowerCase() }] : [];
    })
    .sort((a, b) => (a.order < b.order ? -1 : Number(a.order > b.order)))
    .map(({ name, file }) => ({ name, file }));
}

/** Makes the folder for a file of the project, unless a link in the repository would take the write elsewhere. */
export function prepareWrite(root: string, file: string): void {
  if (pathWithin(root, file) === undefined) {
    throw new InputError(`${file} leads out of the project through a link, so Muster does not write to it.`);
  }
  mkdirSync(dirname(file), { recursive: true });
}
