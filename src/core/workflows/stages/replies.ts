import { en } from 'zod/locales';
import * as z from 'zod/mini';

/** A structured reply is asked for with a schema, and is checked on arrival. */
export interface Reply<T> {
  schema(): object;
  read(value: unknown): { value: T } | { problem: string };
}

function reply<T>(shape: z.ZodMiniType<T>, problemWith: (value: T) => string | undefined = () => undefined): Reply<T> {
  let schema: object | undefined;
  return {
    schema: () => {
      schema ??= { ...z.toJSONSchema(shape, { target: 'draft-7', io: 'input' }), $schema: undefined };
      return schema;
    },
    read: (given) => {
      if (given === undefined || given === null) return { problem: 'it gave no structured reply' };
      // Many models write null for a field that they leave out.
      const cleaned = JSON.parse(JSON.stringify(given), (_, item) => item ?? undefined);
      const parsed = z.safeParse(shape, cleaned, { error: en().localeError });
      const problem = parsed.success ? problemWith(parsed.data) : z.prettifyError(parsed.error).replace(/\s+/g, ' ');
      return parsed.success && !problem ? { value: parsed.data } : { problem: `its reply is not valid: ${problem}` };
    },
  };
}

/** Adds one more condition to a reply. */
export function requiring<T>(base: Reply<T>, problemWith: (value: T) => string | undefined): Reply<T> {
  return {
    schema: base.schema,
    read: (given) => {
      const read = base.read(given);
      const problem = 'value' in read && problemWith(read.value);
      return problem ? { problem: `its reply is not valid: ${problem}` } : read;
    },
  };
}

const texts = z.array(z.string());

const finding = z.object({
  severity: z.enum(['critical', 'important', 'minor']),
  problem: z.string().check(z.minLength(1)),
  file: z.optional(z.string()),
  line: z.optional(z.number()),
  fix: z.optional(z.string()),
  planMandated: z.optional(z.boolean()),
});

const report = z.object({
  status: z.enum(['DONE', 'DONE_WITH_CONCERNS', 'DONE_WITHOUT_CHANGE', 'BLOCKED', 'ESCALATE']),
  summary: z.string(),
  concerns: z.optional(texts),
  question: z.optional(z.string()),
  needs: z.optional(z.array(z.object({ path: z.string(), why: z.string() }))),
  commitSubject: z.optional(z.string()),
});

const review = z.object({
  spec: z.enum(['met', 'unmet', 'cannot_verify']),
  summary: z.string(),
  findings: z.array(finding),
  strengths: z.optional(texts),
  doubt: z.optional(z.string()),
});

const reReview = z.object({
  verdicts: z.array(
    z.object({
      id: z.string(),
      addressed: z.boolean(),
      unchanged: z.optional(z.boolean()),
      evidence: z.optional(z.string()),
    }),
  ),
  findings: z.array(finding),
  observations: z.optional(texts),
});

const ruling = z.object({
  id: z.string(),
  decision: z.enum(['park', 'fix', 'stop']),
  why: z.string(),
  costIfWrong: z.optional(z.string()),
});

const share = z.object({ member: z.string(), task: z.string(), writable: texts });

export type ReportedFinding = z.infer<typeof finding>;
export type Report = z.infer<typeof report>;
export type Review = z.infer<typeof review>;
export type ReReview = z.infer<typeof reReview>;
export type JudgeRuling = z.infer<typeof ruling>;
export type ReportedShare = z.infer<typeof share>;

export const REPORT = reply(report);
export const REVIEW = reply(review);
export const RE_REVIEW = reply(reReview);
export const VERIFICATION = reply(z.object({ holds: z.boolean(), evidence: z.string() }));
export const RULINGS = reply(z.object({ rulings: z.array(ruling) }));
export const SELECTION = reply(z.object({ winner: z.number(), why: z.string().check(z.minLength(1)) }));
export const PLAN_REVIEW = reply(z.object({ problems: texts }));
export const SHARES = reply(z.object({ shares: z.array(share) }));
export const PLANNING = reply(
  z.object({ questions: z.optional(texts), plan: z.optional(z.string()) }),
  ({ questions, plan }) => (plan?.trim() || questions?.length ? undefined : 'it holds neither a plan nor questions'),
);
