import { basename } from 'node:path';

const HEADING = /^#{2,4} +[*`[]*(T|Task ?[A-Z]{0,3})\d/im;
const FIELDS = /^[ \t]*[-*+] +[*`]*(accept|verify|writable|depends)[*`]*:|^\*\*Files:?\*\*/im;
const CHECKLIST = /^[-*] \[[ xX]\] \**T\d{3}/m;

const BOX = /^\s*([-*+] )?\[ \]/m;

export function isNamedPlan(file: string): boolean {
  return /(^|[._-])plan\.md$/i.test(basename(file));
}

/** This quick test keeps most Markdown files from being parsed as plans. */
export function mayBePlan(file: string, text: string): boolean {
  if (/^(tasks|todo)\.md$/i.test(basename(file)) && BOX.test(text)) return true;
  return (HEADING.test(text) && (FIELDS.test(text) || isNamedPlan(file))) || CHECKLIST.test(text);
}
