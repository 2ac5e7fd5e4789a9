import { Type } from '../../index.ts';
import { TargetId } from '../common/index.ts';

export const targetParams = Type.Object({ target: TargetId });
