import { signedHeaders } from '../../../index.ts';
import type { Call } from './definition.ts';
import { Failure } from './failure.ts';

export const MAX_RESPONSE_BYTES = 64 * 1024;
const WORTH_RETRYING = [408, 425, 429];

export const tooLarge = () => new Failure('too_large', `The answer is over ${MAX_RESPONSE_BYTES} bytes.`);

async function readBounded(response: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let byteCount = 0;
  for await (const chunk of response.body ?? []) {
    byteCount += chunk.length;
    if (byteCount > MAX_RESPONSE_BYTES) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** A signed POST to one of the adopter's URLs. Gives the JSON that it answers with. */
export async function post(
  url: string,
  secret: string,
  data: object,
  { key, signal, traceparent }: Pick<Call, 'key' | 'signal'> & Partial<Call>,
): Promise<unknown> {
  const body = JSON.stringify(data);
  const headers = { ...signedHeaders(secret, key, body), ...(traceparent && { traceparent }) };
  // A redirect would take the customer's words to a URL that is not in the config.
  const response = await fetch(url, { method: 'POST', headers, body, signal, redirect: 'manual' });
  if (!response.ok) {
    await response.body?.cancel();
    const detail = `The service answered ${response.status}.`;
    throw response.status >= 500 || WORTH_RETRYING.includes(response.status)
      ? new Error(detail)
      : new Failure('refused', detail);
  }
  const bytes = await readBounded(response);
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch {
    throw new Failure('bad_reply', 'The answer is not JSON in UTF-8.');
  }
}
