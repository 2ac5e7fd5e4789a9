import type { ComponentChildren } from 'preact';
import { Icon } from './icon.tsx';

export const ErrorNotice = ({ children }: { children: ComponentChildren }) => (
  <p class="error" role="alert">
    <Icon name="alert" />
    <span>{children}</span>
  </p>
);
