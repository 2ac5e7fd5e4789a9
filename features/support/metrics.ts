import { defineMetric } from '../../index.ts';

export const intentCount = defineMetric({
  name: 'hubbub_support_intents_total',
  help: 'Requests by intent. Misunderstood messages count as ":unsure", and the knowledge base as ":knowledge".',
  labels: ['intent'],
});

export const handoffCount = defineMetric({
  name: 'hubbub_support_handoffs_total',
  help: 'Sessions that left the bot for a person.',
  labels: ['reason'],
});

export const failureCount = defineMetric({
  name: 'hubbub_support_failures_total',
  help: 'Steps of an answer that failed for good.',
  labels: ['step', 'reason'],
});
