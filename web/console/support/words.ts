import type { Session } from '../../client/index.ts';

export const REASONS = {
  requested: 'Asked for a person',
  misunderstood: 'Not understood',
  failure: 'The bot failed',
  sentiment: 'Seems upset',
  takeover: 'Taken over',
};

export const nameOf = ({ id, name }: Session['user']): string => name ?? id;

export const whereIs = ({ status, agent }: Session): string =>
  ({ bot: 'with the bot', waiting: 'waiting', closed: 'closed', agent: `with ${agent && nameOf(agent)}` })[status];
