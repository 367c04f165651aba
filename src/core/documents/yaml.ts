import { CORE_SCHEMA, constructFromEvents, mergeTag, parseEvents, type Schema, YAMLException } from 'js-yaml';
import { messageOf, type Problem } from '../problem';
import { diagnose } from './yaml-mistakes';
import { lineFinder, type Outline, offsetOf, outlinesOf, type YamlPath } from './yaml-outline';

const MAX_YAML_DEPTH = 50;
const MAX_YAML_ALIASES = 1000;
/** Aliases may add this many characters. A limit on their number alone would let ten lines grow to gigabytes. */
const MAX_ALIAS_GROWTH = 1_000_000;

const TOO_DEEP = `This is nested more than ${MAX_YAML_DEPTH} levels deep, which is the limit.`;
const TOO_MANY_ALIASES = `This file has more than ${MAX_YAML_ALIASES} aliases, which is the limit.`;

export interface YamlDocument {
  /** Holds plain JSON values, and `.inf` and `.nan`. Dates stay text. It is `null` if the text has only comments. */
  value: unknown;
  /** Returns the line of the key or item at the path, or of the nearest one above it that the file has. */
  lineOf(path: YamlPath): number;
  /** Holds offsets into the text, for changing it in place. It is unset if the text has only comments. */
  outline?: Outline;
}

let schema: Schema | undefined;

/** Parses one YAML document. `firstLine` is the line of `file` on which `text` begins, for front matter. */
export function parseYaml(text: string, file: string, firstLine = 1): YamlDocument | { problem: Problem } {
  const lineAt = lineFinder(text);
  const refuse = (line: number, message: string): { problem: Problem } => ({
    problem: { file, line: firstLine + line, message, severity: 'error' },
  });
  try {
    // YAML lets a tab separate words, but the parser refuses one near a bracket. Values come from the text as it is.
    const spaced = text.replace(/\S.*/g, (words) => words.replaceAll('\t', ' '));
    const events = parseEvents(spaced, { maxDepth: MAX_YAML_DEPTH + 2 });
    const outlines = outlinesOf(events, text);
    const [outline, second] = outlines.filter(({ start }) => start >= 0);
    if (!outline) return { value: null, lineOf: () => firstLine };
    if (second)
      return refuse(lineAt(second.start), 'A second YAML document begins here, after "---". A file holds one.');
    const excess = excessIn(outline, text.length);
    if (excess) return refuse(lineAt(excess.offset), excess.message);

    schema ??= CORE_SCHEMA.withTags(mergeTag);
    const values = constructFromEvents(events, { source: text, schema, maxAliases: MAX_YAML_ALIASES });
    return {
      value: values[outlines.indexOf(outline)],
      lineOf: (path) => firstLine + lineAt(offsetOf(outline, path)),
      outline,
    };
  } catch (error) {
    if (!(error instanceof YAMLException)) return refuse(0, `This is not valid YAML: ${messageOf(error)}`);
    const line = error.mark?.line ?? 0;
    if (error.reason.includes('maxDepth')) return refuse(line, TOO_DEEP);
    if (error.reason.includes('maxAliases')) return refuse(line, TOO_MANY_ALIASES);
    return refuse(...diagnose(text, line, error.reason));
  }
}

function excessIn(root: Outline, length: number): { offset: number; message: string } | undefined {
  // The length is doubled because an empty value weighs one and may take no character.
  const measure =
    root.weight > 2 * length + MAX_ALIAS_GROWTH ? 'weight' : root.depth > MAX_YAML_DEPTH ? 'depth' : undefined;
  if (!measure) return undefined;
  let worst = root;
  while (worst.kind !== 'alias' && worst.children.size > 0) {
    worst = [...worst.children.values()].reduce((most, child) => (child[measure] > most[measure] ? child : most));
  }
  const growth = `Aliases add more than ${MAX_ALIAS_GROWTH} characters to this file, which is the limit.`;
  return { offset: worst.start, message: measure === 'weight' ? growth : TOO_DEEP };
}
