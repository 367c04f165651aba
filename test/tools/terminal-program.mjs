// The terminal's tests run in tmux. Without it they are skipped, which fails a CI run.
import { installFromDebian } from './debian.mjs';

installFromDebian('tmux');
