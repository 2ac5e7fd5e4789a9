import { unescape as percentDecode } from 'node:querystring';

/** fetch refuses a URL with a user in it, and quotes that URL in its error. This moves them to a header. */
export function withoutCredentials(address: string): { url: URL; headers: Record<string, string> } {
  const url = new URL(address);
  if (!url.username && !url.password) return { url, headers: {} };
  const login = Buffer.from(percentDecode(`${url.username}:${url.password}`));
  Object.assign(url, { username: '', password: '' });
  return { url, headers: { authorization: `Basic ${login.toString('base64')}` } };
}

/** Any library's error may quote a URL. */
export const maskCredentials = (text: string): string => text.replace(/:\/\/[^\s/"\\]*@/g, '://***@');
