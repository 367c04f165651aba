import type * as z from 'zod';
import type { Host } from '../../core/control/host';

/** What a call works with. Its host has no person, so whatever needs one is left open for them. */
export interface Call {
  /** The server was started for this folder. */
  folder: string;
  host: Host;
  /** Is set if the caller is an agent of this run. */
  enclosing?: string;
  /** Fires when the caller has given up on the call. */
  signal: AbortSignal;
}

export interface Tool<Shape extends z.ZodRawShape = z.ZodRawShape> {
  title: string;
  description: string;
  input: Shape;
  /** It changes nothing and costs nothing, so an agent inside a run may call it too. */
  reads?: boolean;
  /** An object is sent as JSON. */
  call(input: z.infer<z.ZodObject<Shape>>, call: Call): Promise<object | string> | object;
}

/** Gives `call` the type of the tool's own input. */
export function tool<Shape extends z.ZodRawShape>(definition: Tool<Shape>): Tool {
  return definition as Tool;
}
