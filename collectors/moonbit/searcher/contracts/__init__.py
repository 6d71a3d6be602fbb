"""Holds compiled functions to their contracts on generated inputs. It shares no code with the lowering to WhyML."""
