import { type Json, parseObject } from '../json';
import type { Report } from '../report';

/** At most this many lines that begin with a brace are tried as the start of the reply. */
const MOST_STARTS = 20;

/** ACP has no structured replies, so the prompt asks for one. */
export function replyInstruction(schema: object): string {
  return (
    'Give your reply as your last message: one JSON object that fits this JSON Schema, with nothing before or after ' +
    `it. There is no tool for it.\n${JSON.stringify(schema)}`
  );
}

/**
 * Returns the JSON object that a message ends with, on lines of its own, fenced or not. An object that follows prose is
 * ignored if the prompt holds it too: the agent may be quoting a verdict from the diff that it was given.
 */
export function extractReply(message: string, prompt: string): Json | undefined {
  const text = message.trim().replace(/```$/, '');
  for (const { index } of [...text.matchAll(/^\{/gm)].slice(-MOST_STARTS)) {
    const reply = parseObject(text.slice(index));
    if (!reply) continue;
    const alone = /^(```\w*\s*)?$/.test(text.slice(0, index));
    return alone || !letters(prompt).includes(letters(text.slice(index))) ? reply : undefined;
  }
  return undefined;
}

/**
 * Returns the reply that a turn ends with. Words after a reply may take it back, so an earlier message counts only once
 * the agent has been `reminded`: a hook that makes it add words would do so each time.
 */
export function replyIn({ parts, unbroken }: Report, prompt: string, reminded: boolean): Json | undefined {
  const messages = [unbroken, ...(reminded ? parts : parts.slice(-1))];
  return messages.map((message) => extractReply(message, prompt)).findLast(Boolean);
}

function letters(text: string): string {
  return text.replace(/[^\p{L}\p{N}]+/gu, '');
}
