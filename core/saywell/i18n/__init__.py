"""User-facing messages: the English source in `data/`, and gettext translations in `locales/`."""
