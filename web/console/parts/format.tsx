import { Time, timeFormats } from '../../shared/time.tsx';

const formats = timeFormats('en', 'just now');

export const number = new Intl.NumberFormat('en', { maximumFractionDigits: 1 }).format;
export const clockTime = (at: string | number): string => new Date(at).toTimeString().slice(0, 8);
export const fullTime = (at: string): string =>
  `${new Date(at).toLocaleDateString('en', { dateStyle: 'medium' })}, ${clockTime(at)}`;
export const duration = (ms: number): string => (ms < 1000 ? `${Math.round(ms)} ms` : `${number(ms / 1000)} s`);
export const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
export const Ago = ({ at }: { at: string }) => <Time at={at} formats={formats} />;
