"""Schema migrations: one module, with one `sqlite_utils.Migrations` set, for each group of tables.

A released migration never changes. That includes its function name and the name of its set.
"""

from saywell.store.migrations import classroom, lti, practice, revocations, telegram

#: In the order of application. `practice` is first because the other tables reference its tables.
#: `revocations` is last because it has triggers on the others.
MIGRATION_SETS = (
    practice.migrations,
    classroom.migrations,
    lti.migrations,
    telegram.migrations,
    revocations.migrations,
)
