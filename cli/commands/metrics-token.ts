import { metricsToken } from '../../operations/admin/metrics-token.ts';
import { findSecret } from '../admin-client.ts';

export function printMetricsToken(): void {
  console.log(metricsToken(findSecret()));
}
