import { descriptions } from './descriptions';
import { messages } from './messages';
import { names } from './names';

export const words = new Map(Object.entries({ ...descriptions, ...names, ...messages }));
