// A sender keeps an entry for each answer that it awaits. So it takes each once, and none after its deletion.

import type { Delivery } from '../../store/delivery.ts';
import { answerIdOf } from '../../store/delivery.ts';
import { AWAITED, entryName } from '../../store/entries.ts';
import type { Draft } from './draft.ts';

const MARK = { version: 0, value: true, size: 1 };

export const awaitAnswerTo = (draft: Draft, send: Delivery): void =>
  draft.write(entryName(AWAITED, answerIdOf(send)), MARK);

export const isAwaited = (draft: Draft, answer: Delivery): boolean =>
  draft.read(entryName(AWAITED, answer.id)) !== null;

export const stopAwaiting = (draft: Draft, answer: Delivery): void => draft.write(entryName(AWAITED, answer.id), null);
