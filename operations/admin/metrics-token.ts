import { createHmac, timingSafeEqual } from 'node:crypto';

/** Opens /metrics and nothing else, for as long as the secret lasts. A JWT's signed text has a dot, so this is no JWT's signature. */
export const metricsToken = (secret: string): string => createHmac('sha256', secret).update('metrics').digest('hex');

export function hasMetricsToken(authorization: string | undefined, secrets: readonly string[]): boolean {
  const given = /^bearer +([0-9a-f]{64})$/i.exec(authorization ?? '')?.[1];
  return !!given && secrets.some((secret) => timingSafeEqual(Buffer.from(given), Buffer.from(metricsToken(secret))));
}
