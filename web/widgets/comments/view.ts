import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { TimeFormats } from '../../shared/time.tsx';
import type { Board } from './board.ts';
import type { Texts } from './texts.ts';
import type { Row } from './threads.ts';

/** What every part of the widget uses. */
export interface View {
  board: Board;
  texts: Texts;
  formats: TimeFormats;
  /** For when the control that has the focus is about to go. Without a row, it goes to the heading. */
  focus(row?: Row): void;
  /** Goes to a comment in its thread, as a link to it does. */
  follow(id: string): void;
}

export const ViewContext = createContext<View>(undefined as never);
export const useView = (): View => useContext(ViewContext);
