import { pino } from 'pino';
import { openLocalTier } from '../../platform/redis/local-tier.ts';
import { describeSharedContract } from '../support/shared-contract.ts';

describeSharedContract('The local tier', async () => openLocalTier(pino({ level: 'silent' })));
