import { findSecret } from '../admin/client.ts';
import { metricsToken } from '../admin/metrics-token.ts';

export function printMetricsToken(): void {
  console.log(metricsToken(findSecret()));
}
