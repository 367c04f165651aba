import type { ContentBlock, InitializeResponse } from '@agentclientprotocol/sdk';
import type { AgentRequest } from '../driver';

/** In base64 this is 5 MB, past which a model's API may refuse the whole conversation. */
const MAX_IMAGE_BYTES = 3.75 * 2 ** 20;

/** Images go with the prompt, since many agents cannot open one, or cannot read outside their folder. */
export function imageBlocks(
  { images = [] }: AgentRequest,
  initialized: InitializeResponse | undefined,
  notice: (text: string) => void,
): ContentBlock[] {
  const takesImages = initialized?.agentCapabilities?.promptCapabilities?.image === true;
  const sent = images.filter(({ bytes }) => takesImages && bytes.length <= MAX_IMAGE_BYTES);
  if (sent.length < images.length) {
    const why = takesImages ? 'An attached image is too large to send' : 'This agent takes no images';
    notice(`${why}, so the agent is only told where the file is.`);
  }
  return sent.map(({ type, bytes }) => ({ type: 'image', mimeType: type, data: bytes.toString('base64') }));
}
