"""The right answers, worked out by another route than the masters'. Students never get these."""
