import type { AgentRequest } from '../agents/driver';
import { readAttached } from '../journal/attached';
import { attachedSection, imageTypeOf } from '../prompts/attached';
import { compose } from '../prompts/sections';
import type { RunContext } from './context';
import type { Opening } from './opening';

/** Adds the run's attached files to the opening of a new conversation. One that is resumed has them already. */
export function withAttached(
  { project, state }: Pick<RunContext, 'project' | 'state'>,
  opening: Opening,
): Opening & Pick<AgentRequest, 'images'> {
  const files = opening.resume ? [] : readAttached(project, state.spec);
  const images = files.flatMap(({ bytes }) => {
    const type = imageTypeOf(bytes);
    return type ? { type, bytes } : [];
  });
  return { ...opening, prompt: compose(opening.prompt, attachedSection(files)), images };
}
