export { requireServices, services } from '../../loadtest/lab/services.ts';
