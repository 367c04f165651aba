import * as z from 'zod';
import { otherForms, quote } from './fields';
import { knownName } from './spelling';
import { NO_BREAK_SPACE } from './yaml-mistakes';
import type { Outline, YamlPath } from './yaml-outline';

/** Holds a value and where it was written. The outline is unset for a value that a merge key brought in. */
export interface Written {
  value: unknown;
  path: YamlPath;
  outline: Outline | undefined;
}

export interface Conformer {
  source: string;
  /** Records that the value at `path` in the result was written at `writtenAt`. */
  moved(path: YamlPath, writtenAt: YamlPath): void;
  report(severity: 'error' | 'warning', writtenAt: YamlPath, message: string): void;
}

/**
 * Turns the ways in which people write a value into the one way that the schema takes, and leaves out what is unknown
 * or empty. A value that cannot be converted is passed on, so that the schema refuses it.
 */
export function conform(schema: z.core.$ZodType, written: Written, path: YamlPath, conformer: Conformer): unknown {
  const { value } = written;
  conformer.moved(path, written.path);
  if (schema instanceof z.ZodOptional) {
    const inner = schema.unwrap();
    if (isBlank(value)) return inner instanceof z.ZodNullable ? null : undefined;
    return conform(inner instanceof z.ZodNullable ? inner.unwrap() : inner, written, path, conformer);
  }
  if (schema instanceof z.ZodUnion) {
    const kind = Array.isArray(value) ? z.ZodArray : isMap(value) ? z.ZodRecord : z.ZodString;
    const option =
      schema.options.find((each) => each instanceof kind) ?? schema.options.find((each) => each instanceof z.ZodNumber);
    return option ? conform(option, written, path, conformer) : value;
  }
  if (schema instanceof z.ZodObject) return conformGroup(schema, written, path, conformer);
  if (schema instanceof z.ZodArray) {
    const items = Array.isArray(value) ? partsOf(written).map(([, item]) => item) : [written];
    return items
      .filter((item) => item.value !== null)
      .map((item, index) => conform(schema.element, item, [...path, index], conformer));
  }
  if (schema instanceof z.ZodRecord && isMap(value)) {
    const entries = partsOf(written).map(([key, part]) => [
      key,
      conform(schema.valueType, part, [...path, key], conformer),
    ]);
    return Object.fromEntries(entries);
  }
  if (schema instanceof z.ZodString) {
    return typeof value !== 'object' || value === null || otherForms.has(schema)
      ? textOf(written, conformer.source)
      : value;
  }
  if (schema instanceof z.ZodUnknown) return asSpelled(written, conformer.source);
  return typeof value === 'string' ? fromText(schema, value.trim()) : value;
}

function conformGroup(schema: z.ZodObject, written: Written, path: YamlPath, conformer: Conformer): unknown {
  const { value } = written;
  if (isBlank(value)) return {};
  const otherForm = otherForms.get(schema);
  if (!isMap(value) && !(otherForm && 'shorthand' in otherForm)) return value;

  const known = Object.keys(schema.shape);
  const parts: [string, Written][] =
    otherForm && 'shorthand' in otherForm && !isMap(value) ? [[otherForm.shorthand, written]] : partsOf(written);
  const result: Record<string, unknown> = {};
  const seen = new Set<string>();
  for (const [spelling, part] of parts) {
    const key = knownName(known, spelling);
    if (spelling.startsWith('\u00A0')) {
      // YAML does not count this space as indentation, so the key has landed in the wrong group.
      conformer.report('error', part.path, `This line holds ${NO_BREAK_SPACE}.`);
    } else if (key === undefined) {
      const message = `Unknown key ${quote(spelling)} is ignored. Known here: ${known.join(', ')}.`;
      conformer.report('warning', part.path, message);
    } else if (seen.has(key)) {
      conformer.report('error', part.path, `Duplicate key ${quote(spelling)}: it is set above in another spelling.`);
    } else {
      seen.add(key);
      const conformed = conform(schema.shape[key], part, [...path, key], conformer);
      if (conformed !== undefined) result[key] = conformed;
    }
  }
  return result;
}

function fromText(schema: z.core.$ZodType, text: string): unknown {
  if (schema instanceof z.ZodEnum) return knownName(schema.options as string[], text) ?? text;
  if (schema instanceof z.ZodNumber && /^[+-]?\d+(\.\d+)?$/.test(text)) return Number(text);
  if (schema instanceof z.ZodBoolean && /^(true|yes|on)$/i.test(text)) return true;
  if (schema instanceof z.ZodBoolean && /^(false|no|off)$/i.test(text)) return false;
  return text;
}

/** Numbers keep their spelling, so that `007` and `1.10` stay what they were. */
function textOf(written: Written, source: string): string {
  const { value, outline } = written;
  if (value === null) return '';
  if (typeof value === 'string') return value.trim();
  if (typeof value !== 'object')
    return outline?.kind === 'scalar' ? source.slice(outline.start, outline.end) : `${value}`;
  const lines = partsOf(written).map(([key, part]) => {
    const text = textOf(part, source).replaceAll('\n', '\n  ');
    if (Array.isArray(value)) return `- ${text}`;
    return typeof part.value === 'object' && text ? `${key}:\n  ${text}` : `${key}: ${text}`.trimEnd();
  });
  return lines.join('\n');
}

/** Returns the value, with each number as text if printing the number would change its spelling. */
function asSpelled(written: Written, source: string): unknown {
  const { value } = written;
  if (typeof value === 'number') {
    const text = textOf(written, source);
    return Number.isFinite(value) && text === `${value}` ? value : text;
  }
  if (typeof value !== 'object' || value === null) return value;
  const parts = partsOf(written).map(([key, part]) => [key, asSpelled(part, source)] as const);
  return Array.isArray(value) ? parts.map(([, part]) => part) : Object.fromEntries(parts);
}

function partsOf({ value, path, outline }: Written): [string, Written][] {
  return Object.entries(value as object).map(([key, part]) => [
    key,
    { value: part, path: [...path, key], outline: outline?.children.get(key) },
  ]);
}

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function isBlank(value: unknown): boolean {
  return value === null || (typeof value === 'string' && value.trim() === '');
}
