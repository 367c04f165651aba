import type * as z from 'zod';
import { errorsIn, type Problem } from '../problem';
import { conform, isMap } from './conform';
import { quote } from './fields';
import { tooLarge } from './text-file';
import { parseYaml } from './yaml';
import type { YamlPath } from './yaml-outline';

/** One file reports at most this many errors, and this many warnings. */
const MAX_PROBLEMS = 100;

/** Records a problem at the line of a path, which is spelled as the schema spells it. */
export type Report = (severity: Problem['severity'], path: YamlPath, message: string) => void;

export interface Format<Fields, Value> {
  maxBytes: number;
  schema: z.ZodType<Fields>;
  /** Makes the result from fields that fit the schema, and reports what a schema cannot see. */
  build(fields: Fields, report: Report): Value;
}

/** Reads YAML in a format. `value` is set unless one of the problems is an error. */
export function validate<Fields, Value>(
  text: string,
  file: string,
  format: Format<Fields, Value>,
): { value?: Value; problems: Problem[] } {
  const bytes = Buffer.byteLength(text);
  if (bytes > format.maxBytes) {
    return { problems: [{ file, line: 1, message: tooLarge(bytes, format.maxBytes), severity: 'error' }] };
  }
  const document = parseYaml(text, file);
  if ('problem' in document) return { problems: [document.problem] };

  const problems: Problem[] = [];
  const counts = { error: 0, warning: 0 };
  const reportWritten: Report = (severity, path, message) => {
    if (++counts[severity] <= MAX_PROBLEMS) problems.push({ file, line: document.lineOf(path), message, severity });
  };
  const origins = new Map<string, YamlPath>();
  const originOf = (path: YamlPath): YamlPath => origins.get(path.join('\0')) ?? originOf(path.slice(0, -1));
  const report: Report = (severity, path, message) => reportWritten(severity, originOf(path), message);

  const conformed = conform(format.schema, { value: document.value, path: [], outline: document.outline }, [], {
    source: text,
    moved: (path, writtenAt) => origins.set(path.join('\0'), writtenAt),
    report: reportWritten,
  });
  const parsed = format.schema.safeParse(conformed, { reportInput: true });
  for (const issue of parsed.error?.issues.flatMap(narrow) ?? []) {
    const path = issue.path as YamlPath;
    report('error', path, `${subjectOf(path)} ${complaintOf(issue)}.`);
  }
  const value = parsed.success ? format.build(parsed.data, report) : undefined;
  problems.sort((a, b) => a.line - b.line);
  return errorsIn(problems).length > 0 ? { problems } : { value, problems };
}

/** For a field with several forms, this keeps only the issues of the form that was written. */
function narrow(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const fits = (issues: z.core.$ZodIssue[]): boolean =>
    !issues.some(({ code, path }) => code === 'invalid_type' && path.length === 0);
  const issues = issue.errors.find(fits) ?? issue.errors[0] ?? [];
  return issues.map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] }));
}

function subjectOf(path: YamlPath): string {
  if (path.length === 0) return 'The file';
  const keys = quote(path.filter((step) => typeof step === 'string').join('.'));
  return typeof path.at(-1) === 'number' ? `An item of ${keys}` : keys;
}

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: '"key: value" pairs',
  record: '"key: value" pairs',
};

function complaintOf(issue: z.core.$ZodIssue): string {
  switch (issue.code) {
    case 'invalid_type':
      return `must be ${KINDS[issue.expected] ?? issue.expected}, not ${describe(issue.input)}`;
    case 'invalid_value':
      return `must be one of ${issue.values.join(', ')}, not ${describe(issue.input)}`;
    case 'too_big':
      if (Array.isArray(issue.input)) return `has ${issue.input.length} items, and the limit is ${issue.maximum}`;
      return `must be at most ${issue.maximum}, not ${describe(issue.input)}`;
    case 'too_small':
      return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}, not ${describe(issue.input)}`;
    default:
      return issue.message;
  }
}

function describe(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (isMap(value)) return '"key: value" pairs (text that holds ": " needs quotes)';
  return typeof value === 'string' ? quote(value) : `${value}`;
}
