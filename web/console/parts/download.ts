import { HubbubError } from '../../client/index.ts';
import { account } from '../account.ts';

const READ_WITHIN_MS = 60_000;

/** A link could not send the token, so the file is fetched first. */
export async function download(path: string, name: string): Promise<string> {
  const unreachable = (cause: unknown) => Promise.reject(new Error('The file could not be fetched.', { cause }));
  const response = await account.fetch(path).catch(unreachable);
  if (!response.ok) {
    const { code = 'bad_answer', detail, field } = await response.json().catch(() => ({}));
    throw new HubbubError(code, detail, { field });
  }
  const href = URL.createObjectURL(await response.blob().catch(unreachable));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), READ_WITHIN_MS);
  return `Downloaded ${name}.`;
}
