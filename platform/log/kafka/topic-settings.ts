// The settings that the topic needs. docs/kafka.md has the same table.
import { HOUR_MS } from '../../clock.ts';

export type TopicConfig = Record<string, string | undefined>;

export interface Rule {
  value: string;
  /** Which other values an existing topic may have. */
  allows?: (value: string, config: TopicConfig) => boolean;
  otherwise: string;
  /** Hubbub corrects it. Any other wrong value suggests that the topic is someone else's, or has lost events. */
  isCorrected?: true;
}

const EXPIRES = 'Kafka would delete events that have not been applied';
const UNSYNCED = 'a power cut on one broker could lose accepted events';

const ALWAYS: Record<string, Rule> = {
  'retention.ms': { value: '-1', otherwise: EXPIRES },
  'retention.bytes': { value: '-1', otherwise: EXPIRES },
  'cleanup.policy': { value: 'delete', otherwise: "Kafka would compact away all but each actor's last event" },
  'unclean.leader.election.enable': { value: 'false', otherwise: 'a change of leader could lose accepted events' },
  'max.message.bytes': {
    value: '1048588',
    allows: (value) => Number(value) >= 1_000_000,
    otherwise: 'Kafka would refuse a full batch',
  },
  'message.timestamp.type': {
    value: 'LogAppendTime',
    otherwise: "a producer's clock would decide when its events are trimmed",
    isCorrected: true,
  },
  'segment.ms': {
    value: String(4 * HOUR_MS),
    allows: (value) => Number(value) <= 24 * HOUR_MS,
    otherwise: "trimmed events would stay in the broker's files",
    isCorrected: true,
  },
};

const TWO_COPIES: Record<string, Rule> = {
  'min.insync.replicas': {
    value: '2',
    allows: (value, config) => Number(value) > 2 || config['flush.messages'] === '1',
    otherwise: UNSYNCED,
    isCorrected: true,
  },
};

/** Of two replicas, one must be able to go on alone. */
const SYNCED: Record<string, Rule> = { 'flush.messages': { value: '1', otherwise: UNSYNCED, isCorrected: true } };

/** Kafka acknowledges a write that is only in memory, so it must be on a second broker or be synced. */
export const rulesFor = (replicaCount: number): Record<string, Rule> => ({
  ...ALWAYS,
  ...(replicaCount >= 3 ? TWO_COPIES : SYNCED),
});
