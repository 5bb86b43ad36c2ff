"""Video decoding, lip tracking, lip articulation rules and audiovisual phone posteriors."""
