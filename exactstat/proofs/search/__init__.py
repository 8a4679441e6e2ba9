"""The search for certificates. The kernel checks every lemma, so a bug here can only lose a proof."""
