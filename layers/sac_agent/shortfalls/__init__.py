"""What a run is known to lack, and how later steps make it good. `record.py` is the way in."""
