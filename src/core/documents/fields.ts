import * as z from 'zod';
import { pathProblem } from '../scopes/scope';
import { NO_BREAK_SPACE } from './yaml-mistakes';

const MAX_ITEMS = 500;

/** Describes how a field may be written besides its plain form. */
export type OtherForm = { prose: true } | { shorthand: string };

export const otherForms = new WeakMap<z.core.$ZodType, OtherForm>();

/** Declares text for an agent. A list or a map is read as its lines, so that `- Note: this` needs no quotes. */
export function prose(description?: string): z.ZodString {
  const schema = description ? z.string().describe(description) : z.string();
  otherForms.set(schema, { prose: true });
  return schema;
}

/** Declares a name, a path or a command. */
export function word(description: string): z.ZodString {
  return z
    .string()
    .refine((text) => !text.includes('\u00A0'), `holds ${NO_BREAK_SPACE}`)
    .describe(description);
}

export function flag(description: string): z.ZodBoolean {
  return z.boolean().describe(description);
}

/** Declares a list. A single item is accepted too. */
export function list<Item extends z.ZodType>(description: string, item: Item, most = MAX_ITEMS): z.ZodArray<Item> {
  return z.array(item).max(most).describe(description);
}

export function proseList(description: string): z.ZodArray<z.ZodString> {
  return list(description, prose());
}

/** Declares paths or globs that must stay inside the repository. */
export function pathList(description: string): z.ZodArray<z.ZodString> {
  const path = z.string().superRefine((entry, context) => {
    const problem = pathProblem(entry);
    if (problem) context.addIssue({ code: 'custom', message: `is ${quote(entry)}, which ${problem}` });
  });
  return list(description, path);
}

export type Group<Shape extends z.ZodRawShape> = z.ZodObject<{ [Key in keyof Shape]: z.ZodOptional<Shape[Key]> }>;

/** Declares keys that are all optional. Text in the group's place is taken as the value of the key `shorthand`. */
export function group<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
  shorthand?: keyof Shape & string,
): Group<Shape> {
  const schema = z.object(shape).partial().describe(description);
  if (shorthand) otherForms.set(schema, { shorthand });
  return schema as Group<Shape>;
}

/** Declares a map whose keys the person chooses. */
export function named<Value extends z.ZodType>(
  description: string,
  value: Value,
  most = MAX_ITEMS,
): z.ZodRecord<z.ZodString, Value> {
  const fits = (record: object): boolean => Object.keys(record).length <= most;
  return z
    .record(z.string(), value)
    .refine(fits, `has more than ${most} keys, which is the limit`)
    .describe(description);
}

/** Declares one field for each of the keys. */
export function shapeOf<Key extends string, Field>(
  keys: readonly Key[],
  field: (key: Key) => Field,
): Record<Key, Field> {
  return Object.fromEntries(keys.map((key) => [key, field(key)])) as Record<Key, Field>;
}

/** Quotes text from a file for a message, shortened and on one line. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}
