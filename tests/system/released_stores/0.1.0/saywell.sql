BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'practice','first_tables','2027-01-02 17:55:09.432677+00:00');
INSERT INTO "_sqlite_migrations" VALUES(2,'classroom','first_tables','2027-01-02 17:55:09.468342+00:00');
INSERT INTO "_sqlite_migrations" VALUES(3,'lti','first_tables','2027-01-02 17:55:09.483939+00:00');
INSERT INTO "_sqlite_migrations" VALUES(4,'telegram','first_tables','2027-01-02 17:55:09.500216+00:00');
CREATE TABLE assignments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    course INTEGER NOT NULL REFERENCES courses,
    link TEXT NOT NULL,
    token TEXT NOT NULL REFERENCES originals,
    title TEXT NOT NULL,
    gradebook TEXT,
    opened INTEGER NOT NULL DEFAULT 0,
    closed INTEGER NOT NULL DEFAULT 0,
    UNIQUE (course, link)
);
INSERT INTO "assignments" VALUES(1,1,'link-2','wSuWZZK39KqLHFk-sGqzdtRh','Read aloud','https://127.0.0.1:33519/course-1/items/link-2/lineitem?type_id=1',1,0);
CREATE TABLE attempt_sounds (
    attempt INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
    phone TEXT NOT NULL,
    said INTEGER NOT NULL,
    wrong INTEGER NOT NULL,
    score REAL NOT NULL,
    PRIMARY KEY (attempt, phone)
) WITHOUT ROWID;
INSERT INTO "attempt_sounds" VALUES(1,'AH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(1,'AY',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(1,'D',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(1,'DH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(1,'EH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(1,'G',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(1,'IH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(1,'IY',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(1,'L',1,1,45.0);
INSERT INTO "attempt_sounds" VALUES(1,'R',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(1,'T',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(1,'UH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(1,'V',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(1,'Z',1,0,99.0);
INSERT INTO "attempt_sounds" VALUES(2,'AH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(2,'AY',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(2,'D',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(2,'DH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(2,'EH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(2,'G',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(2,'IH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(2,'IY',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(2,'L',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(2,'R',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(2,'T',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(2,'UH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(2,'V',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(2,'Z',1,0,99.0);
INSERT INTO "attempt_sounds" VALUES(3,'AH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(3,'AY',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(3,'D',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(3,'DH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(3,'EH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(3,'G',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(3,'IH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(3,'IY',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(3,'L',1,1,45.0);
INSERT INTO "attempt_sounds" VALUES(3,'R',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(3,'T',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(3,'UH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(3,'V',1,1,45.0);
INSERT INTO "attempt_sounds" VALUES(3,'Z',1,0,99.0);
INSERT INTO "attempt_sounds" VALUES(4,'AH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(4,'AY',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(4,'D',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(4,'DH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(4,'EH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(4,'G',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(4,'IH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(4,'IY',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(4,'L',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(4,'R',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(4,'T',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(4,'UH',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(4,'V',1,0,100.0);
INSERT INTO "attempt_sounds" VALUES(4,'Z',1,0,99.0);
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    exercise INTEGER REFERENCES exercises ON DELETE SET NULL,
    course INTEGER,
    key TEXT UNIQUE,
    text TEXT NOT NULL,
    accent TEXT NOT NULL,
    reference TEXT,
    sha256 TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'pending',
    tries INTEGER NOT NULL DEFAULT 0,
    reason TEXT,
    created REAL NOT NULL,
    finished REAL,
    duration REAL,
    overall INTEGER,
    accuracy INTEGER,
    fluency INTEGER,
    prosody INTEGER,
    completeness INTEGER,
    words_correct INTEGER
);
INSERT INTO "attempts" VALUES(1,2,NULL,1,NULL,'The light is very good.','any','e1ca9030e7d7bfb15bc3b34bbc664c7f3a12110c24e37f8f0026b1d192a557a2','47d7d66b404490dcd3db02e0415c1ff191dae412512447f1343114867e5bff54','scored',0,NULL,1.79891251501973342893e+09,1.79891251569699454305e+09,1.71,91,92,100,99,100,4);
INSERT INTO "attempts" VALUES(2,3,NULL,1,NULL,'The light is very good.','any','e1ca9030e7d7bfb15bc3b34bbc664c7f3a12110c24e37f8f0026b1d192a557a2','1feaf1761db49924cdf708bcb0b975ab155477ed5bf30606310999cc326ae6d4','scored',0,NULL,1.79891251609177494049e+09,1.79891251637638330458e+09,1.58,100,100,100,100,100,5);
INSERT INTO "attempts" VALUES(3,4,1,NULL,'bfc033ef1f1e217d2293ad04adc89bb1a65631d89dd5fa374532e6107742e0f0','The light is very good.','any',NULL,'aac9eaf3cc23c3e170eb773a5afd219924f63dcfda6008e1f03cdade0e0a7bec','scored',0,NULL,1798912518.50477,1.79891251862509012225e+09,1.83,83,84,99,98,100,3);
INSERT INTO "attempts" VALUES(4,4,2,NULL,'18b90a824e1894b131f2fad6310cc2f9c2e7a86323db100949e6bb36b476add2','The light is very good.','any',NULL,'5200f2ebb287a243cb795e3a4d359f09699977747fea45c30ef1603aaabd545e','scored',0,NULL,1.79891251908231210709e+09,1.79891251924370694156e+09,1.79,100,100,100,100,100,5);
INSERT INTO "attempts" VALUES(5,4,4,NULL,'6239b49a5edaae34f0e3a5ad76c8d304025879b58a7a7a6e923f1969a11288c3','The light is very good.','any',NULL,'6f0242f35a02013c467ad8af9670c05ad583dc8cf68cc045a81ba9e35a196e9c','rejected',0,'unreadable',1.79891251938640880586e+09,1.79891251939924693109e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "attempts" VALUES(6,5,NULL,NULL,NULL,'The light is very good.','any',NULL,'5b582ac71797dd58410a99030218d7c3633502600f09abf06dcdec62d2122098','pending',0,NULL,1.79891252289637732508e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE chat_codes (
    digest TEXT PRIMARY KEY,
    member INTEGER NOT NULL UNIQUE REFERENCES members ON DELETE CASCADE,
    expires REAL NOT NULL,
    used INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "chat_codes" VALUES('7f62ffe83040e7d58c8214726672dccae43d1b178f6456b0f34aad5aa74ae156',3,1.79891312021892666814e+09,1);
CREATE TABLE chat_links (
    site TEXT NOT NULL,
    subject TEXT NOT NULL,
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    PRIMARY KEY (site, subject),
    UNIQUE (learner, site)
);
INSERT INTO "chat_links" VALUES('1','bo',4);
CREATE TABLE courses (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    site TEXT NOT NULL,
    deployment TEXT NOT NULL,
    context TEXT NOT NULL,
    title TEXT NOT NULL DEFAULT '',
    roster TEXT,
    roster_read REAL,
    roster_error TEXT,
    UNIQUE (site, deployment, context)
);
INSERT INTO "courses" VALUES(1,'1','1','course-1','English 101','https://127.0.0.1:33519/course-1/members',NULL,NULL);
CREATE TABLE days (
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    day TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    total INTEGER NOT NULL,
    PRIMARY KEY (learner, day)
) WITHOUT ROWID;
INSERT INTO "days" VALUES(2,'2027-01-02',1,91);
INSERT INTO "days" VALUES(3,'2027-01-02',1,100);
INSERT INTO "days" VALUES(4,'2027-01-02',2,183);
CREATE TABLE discarded (attempt INTEGER PRIMARY KEY);
CREATE TABLE exercises (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    text TEXT NOT NULL,
    kind TEXT NOT NULL,
    sound TEXT,
    note TEXT NOT NULL DEFAULT '',
    step INTEGER,
    parent INTEGER REFERENCES exercises ON DELETE SET NULL,
    chosen INTEGER NOT NULL DEFAULT 0,
    created REAL NOT NULL
);
INSERT INTO "exercises" VALUES(1,4,'The light is very good.','own',NULL,'',NULL,NULL,0,1.79891251850279927258e+09);
INSERT INTO "exercises" VALUES(2,4,'The light is very good.','own',NULL,'',NULL,NULL,0,1.79891251907883214945e+09);
INSERT INTO "exercises" VALUES(3,4,'My mom made a meal.','sentence',NULL,'',NULL,NULL,0,1.79891251924534249307e+09);
INSERT INTO "exercises" VALUES(4,4,'The light is very good.','own',NULL,'',NULL,NULL,0,1.79891251938269400596e+09);
CREATE TABLE fingerprints (
    attempt INTEGER PRIMARY KEY REFERENCES attempts ON DELETE CASCADE,
    item TEXT NOT NULL,
    bits BLOB NOT NULL
);
INSERT INTO "fingerprints" VALUES(1,'d870eefef3d9',X'0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000005DD99999DD9BBBBBBBBBB377BBB33666A3376666B3764C643376CD540000000000000000468A4CCD0000000000000000666339982333399C233318CC21109CCE11188C6691188462948846631288623158846311088463180846238C084639CE7A7298CE53739CE25239BC2A0635B529A6213749A639275DA6B76D150000000000000000D843BA5D0000000000000000CCB0CEB6C9B38EE69BB34ECDBB3244C9B76E5599364D4DBB76CD09B300000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000DC999337DD9B3376BBB37666BBB766ECB3376ECDB3766CD9B766ED9BB766CD9BB4ECDDB7B4EDDBB636ED9B7636CDB376B6DDB366B6D9B66EB6DBB66D2EDB364D6EDB66C96DDB6C896DB36C9B4DB649324DB4DB66000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000B36498DEB36C8AEEB26DA76C76CDB66D76D9B6CD66DBB6D96EDB74D26EDB74966C926CB66DB64DB46DB6CBB46DB6CB6D4924B3695B6DB64BDB6DA49AD3692D92934B6D340000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO "fingerprints" VALUES(2,'d870eefef3d9',X'0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000CC99B133D9BB3376DBB37766BB776EECB776CECCA664CED9266CCCD94668C9D344C8891344C88913444CC1DC464464442E6666662E66662626E2233322A23331A2B31119A31110982111988C231088C4230CCC476548CC6365C8E46364894623D08E4F23D8CEA6B398CEAC931ECCACD01ECCAC4C0000000000000000C12857310000000000000000C4CEE2FBDC8AF26AD888F2E6BB9962E6BB376EEC33676E9D3766ED993764A9190000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000006E222273EE6E2673DEEE6EEEDEEECEEEDDCCDCECDDDDDDDCDDDDDD99DD999B999BBBBBB3BBB33376BB333666BB36644CB766CC49B76CC909B6CCDB316689B3374EB933244EAB264C4CE72ACC6D762ACC00000000000000000000000000000000000000000000000000000000000000004CCCD8DD4CCCD8D95DCDC89BDDD999BBBDBBBB37B9BBBA76BB3372CCBB3676D1B3666494B66CEDB436CD8B2566D9B36F6C9B634B6D924D5B4934CB11DB6CB6409B6DB49200000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000');
CREATE TABLE learners (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    identity TEXT NOT NULL UNIQUE,
    accent TEXT,
    level INTEGER,
    utc_offset INTEGER NOT NULL DEFAULT 0,
    exercise INTEGER REFERENCES exercises ON DELETE SET NULL,
    created REAL NOT NULL
);
INSERT INTO "learners" VALUES(1,'member:fbb8dcae375eaab0cf1034be9a8a9ea3',NULL,NULL,0,NULL,1.79891251066669249532e+09);
INSERT INTO "learners" VALUES(2,'member:ef7432957a75eda65e8239620cc28bc2',NULL,NULL,0,NULL,1.79891251469431757929e+09);
INSERT INTO "learners" VALUES(3,'member:0562d1f50fc81388835544032fca7c0c',NULL,NULL,0,NULL,1.79891251589559626579e+09);
INSERT INTO "learners" VALUES(4,'telegram:1001',NULL,NULL,0,4,1.79891251819974160195e+09);
INSERT INTO "learners" VALUES(5,'web:unscored',NULL,NULL,0,NULL,1.79891252246259117125e+09);
CREATE TABLE lti_platforms (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    issuer TEXT NOT NULL,
    client_id TEXT NOT NULL,
    auth_url TEXT NOT NULL,
    token_url TEXT NOT NULL,
    jwks_url TEXT NOT NULL,
    audience TEXT,
    deployments TEXT NOT NULL,
    family TEXT NOT NULL,
    enabled INTEGER NOT NULL DEFAULT 1,
    UNIQUE (issuer, client_id)
);
INSERT INTO "lti_platforms" VALUES(1,'https://127.0.0.1:33519','f1f09bddbe995a45','https://127.0.0.1:33519/auth?site=1','https://127.0.0.1:33519/token','https://127.0.0.1:33519/jwks',NULL,'["1"]','moodle',1);
CREATE TABLE lti_sessions (
    digest TEXT PRIMARY KEY,
    member INTEGER NOT NULL REFERENCES members ON DELETE CASCADE,
    role TEXT NOT NULL,
    deep_link TEXT,
    created REAL NOT NULL,
    used REAL NOT NULL
);
INSERT INTO "lti_sessions" VALUES('68c005172968672b12e5901d311d0fcdbf2b20f6535013644705301a39294b2a',1,'teacher','{"accept_types": ["ltiResourceLink", "link", "file", "image", "html"], "accept_presentation_document_targets": ["iframe", "window", "embed"], "accept_multiple": true, "auto_create": true, "title": "", "text": "", "deep_link_return_url": "https://127.0.0.1:33519/chosen/4cf2fe42ed0d8474?a=1&b=\"2\"", "data": "4cf2fe42ed0d8474"}',1.79891251067003703116e+09,1.79891251067003703116e+09);
INSERT INTO "lti_sessions" VALUES('f7967e35e3eed21ed1abffda1e34071abfc6db0e2abf7a7fee77f2452f5a4fc5',1,'teacher','null',1.79891251175015449525e+09,1.79891251175015449525e+09);
INSERT INTO "lti_sessions" VALUES('f33554d02a8bad0d0a2d19faa52bd1b864113eb4090c0760d976654cfdd8bfea',2,'student','null',1.79891251475404667856e+09,1.79891251475404667856e+09);
INSERT INTO "lti_sessions" VALUES('3b9009d04e726c606cc1c443a488375d76200069d2839588ede4f2c2c687b773',3,'student','null',1.79891251591012072555e+09,1.79891251591012072555e+09);
CREATE TABLE lti_tickets (
    digest TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    content TEXT NOT NULL,
    expires REAL NOT NULL
);
INSERT INTO "lti_tickets" VALUES('5289293db17e4cde2bbaada8c58b32168c83c1c86878313c256f845d68a41f5d','invitation','{}',1.79951731663404035574e+09);
CREATE TABLE mastery (
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    phone TEXT NOT NULL,
    said INTEGER NOT NULL,
    recent REAL NOT NULL,
    usual REAL NOT NULL,
    due TEXT,
    interval INTEGER NOT NULL,
    PRIMARY KEY (learner, phone)
) WITHOUT ROWID;
INSERT INTO "mastery" VALUES(2,'AH',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(2,'AY',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(2,'D',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(2,'DH',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(2,'EH',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(2,'G',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(2,'IH',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(2,'IY',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(2,'L',1,45.0,45.0,'2027-01-03',1);
INSERT INTO "mastery" VALUES(2,'R',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(2,'T',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(2,'UH',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(2,'V',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(2,'Z',1,99.0,99.0,NULL,0);
INSERT INTO "mastery" VALUES(3,'AH',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(3,'AY',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(3,'D',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(3,'DH',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(3,'EH',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(3,'G',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(3,'IH',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(3,'IY',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(3,'L',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(3,'R',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(3,'T',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(3,'UH',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(3,'V',1,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(3,'Z',1,99.0,99.0,NULL,0);
INSERT INTO "mastery" VALUES(4,'AH',2,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(4,'AY',2,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(4,'D',2,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(4,'DH',2,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(4,'EH',2,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(4,'G',2,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(4,'IH',2,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(4,'IY',2,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(4,'L',2,72.5,72.5,'2027-01-03',1);
INSERT INTO "mastery" VALUES(4,'R',2,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(4,'T',2,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(4,'UH',2,100.0,100.0,NULL,0);
INSERT INTO "mastery" VALUES(4,'V',2,72.5,72.5,'2027-01-03',1);
INSERT INTO "mastery" VALUES(4,'Z',2,99.0,99.0,NULL,0);
CREATE TABLE members (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    course INTEGER NOT NULL REFERENCES courses,
    subject TEXT NOT NULL,
    learner INTEGER NOT NULL UNIQUE REFERENCES learners ON DELETE CASCADE,
    role TEXT NOT NULL,
    name TEXT NOT NULL DEFAULT '',
    team TEXT NOT NULL DEFAULT '',
    active INTEGER NOT NULL DEFAULT 1,
    fluency_exempt INTEGER NOT NULL DEFAULT 0,
    UNIQUE (course, subject)
);
INSERT INTO "members" VALUES(1,1,'tea',1,'teacher','Tea','',1,0);
INSERT INTO "members" VALUES(2,1,'ana',2,'student','Ana','',1,0);
INSERT INTO "members" VALUES(3,1,'bo',3,'student','Bo','',1,0);
CREATE TABLE model_recordings (
    course INTEGER NOT NULL REFERENCES courses,
    digest TEXT NOT NULL,
    PRIMARY KEY (course, digest)
) WITHOUT ROWID;
INSERT INTO "model_recordings" VALUES(1,'e1ca9030e7d7bfb15bc3b34bbc664c7f3a12110c24e37f8f0026b1d192a557a2');
CREATE TABLE originals (
    token TEXT PRIMARY KEY,
    course INTEGER NOT NULL REFERENCES courses,
    plan TEXT NOT NULL,
    created REAL NOT NULL
);
INSERT INTO "originals" VALUES('wSuWZZK39KqLHFk-sGqzdtRh',1,'{"title":"Read aloud","items":[{"text":"The light is very good.","model":null}],"accent":"any","sounds":[],"weights":null,"attempts":3,"keep":"best","hold":false}',1.79891251110602045054e+09);
CREATE TABLE outbox (
    work INTEGER PRIMARY KEY REFERENCES work ON DELETE CASCADE,
    mark REAL,
    comment TEXT NOT NULL,
    attempt INTEGER,
    submitted REAL,
    revision INTEGER NOT NULL,
    changed REAL NOT NULL,
    stamp REAL NOT NULL DEFAULT 0,
    unsure INTEGER NOT NULL DEFAULT 0,
    due REAL,
    tries INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    delivered INTEGER NOT NULL DEFAULT 0,
    delivered_comment TEXT NOT NULL DEFAULT ''
);
INSERT INTO "outbox" VALUES(1,71.5,'Better! Mind your /l/ – “light”.',1,1.79891251501973342893e+09,2,1.79891251662761282917e+09,1.7989125165609955787e+09,0,1.79891251662761282917e+09,0,NULL,1,'');
INSERT INTO "outbox" VALUES(2,100.0,'',2,1.79891251609177494049e+09,1,1.7989125163778152466e+09,1.79891251661501264569e+09,0,NULL,1,NULL,1,'');
CREATE TABLE policy_values (
    policy TEXT NOT NULL,
    key TEXT NOT NULL,
    action TEXT NOT NULL,
    value REAL NOT NULL,
    updates INTEGER NOT NULL,
    PRIMARY KEY (policy, key, action)
) WITHOUT ROWID;
INSERT INTO "policy_values" VALUES('qlearning','all','all',0.0,1);
INSERT INTO "policy_values" VALUES('qlearning','early deviation consonant flat tries=0 suits=unknown','all',5.45276000000000049539e+00,1);
INSERT INTO "policy_values" VALUES('qlearning','early deviation consonant flat tries=0 suits=unknown','explain',1.36319000000000034589e+00,1);
CREATE TABLE results (
    attempt INTEGER PRIMARY KEY REFERENCES attempts ON DELETE CASCADE,
    json TEXT NOT NULL
);
INSERT INTO "results" VALUES(1,'{"status":"scored","text":"The light is very good.","duration":1.71,"scores":{"overall":91,"accuracy":92,"fluency":100,"prosody":99,"completeness":100},"words":[{"text":"The","start":0.16,"end":0.28,"score":100,"stress":100,"error":null,"stress_error":false,"guessed":false,"span":[0,3],"phones":[{"phone":"DH","ipa":"ð","start":0.16,"end":0.22,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null},{"phone":"AH","ipa":"ə","start":0.22,"end":0.28,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":0,"formants":null}]},{"text":"light","start":0.28,"end":0.58,"score":65,"stress":100,"error":"mispronounced","stress_error":false,"guessed":false,"span":[4,9],"phones":[{"phone":"L","ipa":"l","start":0.28,"end":0.4,"score":45,"error":"substituted","heard":"R","heard_ipa":"ɹ","confidence":1.0,"grade":"deviation","diagnosis":null,"stress":null,"formants":null},{"phone":"AY","ipa":"aɪ","start":0.4,"end":0.52,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":1,"formants":null},{"phone":"T","ipa":"t","start":0.52,"end":0.58,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null}]},{"text":"is","start":0.58,"end":0.76,"score":100,"stress":100,"error":null,"stress_error":false,"guessed":false,"span":[10,12],"phones":[{"phone":"IH","ipa":"ɪ","start":0.58,"end":0.64,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":1,"formants":null},{"phone":"Z","ipa":"z","start":0.64,"end":0.76,"score":99,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null}]},{"text":"very","start":0.76,"end":1.04,"score":100,"stress":100,"error":null,"stress_error":false,"guessed":false,"span":[13,17],"phones":[{"phone":"V","ipa":"v","start":0.76,"end":0.8,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null},{"phone":"EH","ipa":"ɛ","start":0.8,"end":0.88,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":1,"formants":null},{"phone":"R","ipa":"ɹ","start":0.88,"end":0.98,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null},{"phone":"IY","ipa":"i","start":0.98,"end":1.04,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":0,"formants":null}]},{"text":"good","start":1.04,"end":1.46,"score":100,"stress":100,"error":null,"stress_error":false,"guessed":false,"span":[18,22],"phones":[{"phone":"G","ipa":"ɡ","start":1.04,"end":1.16,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null},{"phone":"UH","ipa":"ʊ","start":1.16,"end":1.3,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":1,"formants":null},{"phone":"D","ipa":"d","start":1.3,"end":1.46,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null}]}],"insertions":[],"fluency":{"speech_rate":10.77,"articulation_rate":10.77,"phonation_ratio":1.0,"mean_run":14.0,"mean_pause":0.0,"word_duration_ratio":1.13},"intonation":{"score":82,"distance":0.83,"source":"recording","times":[0.25,0.29,0.33,0.37,0.41,0.45,0.49,0.53,0.57,0.61,0.65,0.69,0.73,0.77,0.81,0.85,0.89,0.93,0.97,1.01,1.05,1.09,1.13,1.17,1.21,1.25,1.29,1.33],"learner":[2.0,1.0,1.0,3.7,5.0,6.0,7.0,6.3,-5.0,0.7,0.0,0.0,null,null,null,1.7,0.3,-0.3,-1.0,-2.0,-2.7,null,null,-0.3,-1.0,-2.0,-3.0,-3.3],"reference":[0.3,-0.4,-0.7,1.2,2.8,3.8,4.7,4.7,3.7,1.2,-0.3,-1.9,-0.5,0.9,2.4,3.8,2.9,0.7,-1.5,-2.8,-4.0,-1.5,1.1,3.6,3.4,0.7,-4.7,-7.2]},"models":{"whisper":"saywell 0.1.0","posteriors":"saywell 0.1.0 fa2f2dcd1e","pitch":"saywell 0.1.0","neural":"saywell 0.1.0 784b86d590","detector":"saywell 0.1.0 dfd87e7aa5","forest":"saywell 0.1.0 11a4bc3e37","rater":"saywell 0.1.0 b36d8e1362","fluency":"saywell 0.1.0 6e7425ce1f","dtw":"saywell 0.1.0 03f072e21b","lips":"saywell 0.1.0"}}');
INSERT INTO "results" VALUES(2,'{"status":"scored","text":"The light is very good.","duration":1.58,"scores":{"overall":100,"accuracy":100,"fluency":100,"prosody":100,"completeness":100},"words":[{"text":"The","start":0.18,"end":0.26,"score":100,"stress":100,"error":null,"stress_error":false,"guessed":false,"span":[0,3],"phones":[{"phone":"DH","ipa":"ð","start":0.18,"end":0.22,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null},{"phone":"AH","ipa":"ə","start":0.22,"end":0.26,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":0,"formants":null}]},{"text":"light","start":0.26,"end":0.54,"score":100,"stress":100,"error":null,"stress_error":false,"guessed":false,"span":[4,9],"phones":[{"phone":"L","ipa":"l","start":0.26,"end":0.36,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null},{"phone":"AY","ipa":"aɪ","start":0.36,"end":0.48,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":1,"formants":null},{"phone":"T","ipa":"t","start":0.48,"end":0.54,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null}]},{"text":"is","start":0.54,"end":0.72,"score":100,"stress":100,"error":null,"stress_error":false,"guessed":false,"span":[10,12],"phones":[{"phone":"IH","ipa":"ɪ","start":0.54,"end":0.62,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":1,"formants":null},{"phone":"Z","ipa":"z","start":0.62,"end":0.72,"score":99,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null}]},{"text":"very","start":0.72,"end":0.96,"score":100,"stress":100,"error":null,"stress_error":false,"guessed":false,"span":[13,17],"phones":[{"phone":"V","ipa":"v","start":0.72,"end":0.76,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null},{"phone":"EH","ipa":"ɛ","start":0.76,"end":0.82,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":1,"formants":null},{"phone":"R","ipa":"ɹ","start":0.82,"end":0.88,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null},{"phone":"IY","ipa":"i","start":0.88,"end":0.96,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":0,"formants":null}]},{"text":"good","start":0.96,"end":1.34,"score":100,"stress":100,"error":null,"stress_error":false,"guessed":false,"span":[18,22],"phones":[{"phone":"G","ipa":"ɡ","start":0.96,"end":1.06,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null},{"phone":"UH","ipa":"ʊ","start":1.06,"end":1.18,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":1,"formants":null},{"phone":"D","ipa":"d","start":1.18,"end":1.34,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null}]}],"insertions":[],"fluency":{"speech_rate":12.07,"articulation_rate":12.07,"phonation_ratio":1.0,"mean_run":14.0,"mean_pause":0.0,"word_duration_ratio":0.98},"intonation":{"score":97,"distance":0.34,"source":"recording","times":[0.25,0.29,0.33,0.37,0.41,0.45,0.49,0.53,0.57,0.61,0.65,0.69,0.73,0.77,0.81,0.85,0.89,0.93,0.97,1.01,1.05,1.09,1.13,1.17],"learner":[-0.7,-1.0,0.0,1.7,2.3,2.7,2.7,2.7,0.0,-0.7,-1.3,null,null,1.7,1.3,0.0,-1.7,-2.7,-2.7,null,0.7,0.3,-1.3,-3.7],"reference":[-0.7,-1.6,-0.7,0.9,1.8,2.6,2.6,2.0,0.0,-1.1,-2.4,-1.0,0.4,1.7,1.7,0.4,-1.5,-2.9,-3.9,-1.4,1.1,2.0,1.0,-2.8]},"models":{"whisper":"saywell 0.1.0","posteriors":"saywell 0.1.0 fa2f2dcd1e","pitch":"saywell 0.1.0","neural":"saywell 0.1.0 784b86d590","detector":"saywell 0.1.0 dfd87e7aa5","forest":"saywell 0.1.0 11a4bc3e37","rater":"saywell 0.1.0 b36d8e1362","fluency":"saywell 0.1.0 6e7425ce1f","dtw":"saywell 0.1.0 03f072e21b","lips":"saywell 0.1.0"}}');
INSERT INTO "results" VALUES(3,'{"status":"scored","text":"The light is very good.","duration":1.83,"scores":{"overall":83,"accuracy":84,"fluency":99,"prosody":98,"completeness":100},"words":[{"text":"The","start":0.16,"end":0.28,"score":100,"stress":100,"error":null,"stress_error":false,"guessed":false,"span":[0,3],"phones":[{"phone":"DH","ipa":"ð","start":0.16,"end":0.22,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null},{"phone":"AH","ipa":"ə","start":0.22,"end":0.28,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":0,"formants":null}]},{"text":"light","start":0.28,"end":0.6,"score":65,"stress":100,"error":"mispronounced","stress_error":false,"guessed":false,"span":[4,9],"phones":[{"phone":"L","ipa":"l","start":0.28,"end":0.42,"score":45,"error":"substituted","heard":"R","heard_ipa":"ɹ","confidence":1.0,"grade":"deviation","diagnosis":null,"stress":null,"formants":null},{"phone":"AY","ipa":"aɪ","start":0.42,"end":0.54,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":1,"formants":null},{"phone":"T","ipa":"t","start":0.54,"end":0.6,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null}]},{"text":"is","start":0.6,"end":0.8,"score":100,"stress":100,"error":null,"stress_error":false,"guessed":false,"span":[10,12],"phones":[{"phone":"IH","ipa":"ɪ","start":0.6,"end":0.68,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":1,"formants":null},{"phone":"Z","ipa":"z","start":0.68,"end":0.8,"score":99,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null}]},{"text":"very","start":0.8,"end":1.08,"score":65,"stress":100,"error":"mispronounced","stress_error":false,"guessed":false,"span":[13,17],"phones":[{"phone":"V","ipa":"v","start":0.8,"end":0.86,"score":45,"error":"substituted","heard":"B","heard_ipa":"b","confidence":0.641,"grade":"deviation","diagnosis":null,"stress":null,"formants":null},{"phone":"EH","ipa":"ɛ","start":0.86,"end":0.94,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":1,"formants":null},{"phone":"R","ipa":"ɹ","start":0.94,"end":1.02,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null},{"phone":"IY","ipa":"i","start":1.02,"end":1.08,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":0,"formants":null}]},{"text":"good","start":1.08,"end":1.56,"score":100,"stress":100,"error":null,"stress_error":false,"guessed":false,"span":[18,22],"phones":[{"phone":"G","ipa":"ɡ","start":1.08,"end":1.22,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null},{"phone":"UH","ipa":"ʊ","start":1.22,"end":1.38,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":1,"formants":null},{"phone":"D","ipa":"d","start":1.38,"end":1.56,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null}]}],"insertions":[],"fluency":{"speech_rate":10.0,"articulation_rate":10.0,"phonation_ratio":1.0,"mean_run":14.0,"mean_pause":0.0,"word_duration_ratio":1.21},"intonation":{"score":97,"distance":0.35,"source":"predicted","times":[0.25,0.29,0.33,0.37,0.41,0.45,0.49,0.53,0.57,0.61,0.65,0.69,0.73,0.77,0.81,0.85,0.89,0.93,0.97,1.01,1.05,1.09,1.13,1.17,1.21,1.25,1.29,1.33,1.37,1.41],"learner":[1.7,0.7,0.7,3.3,4.7,5.7,6.7,7.0,6.7,1.7,0.3,-0.3,-0.3,null,null,null,1.3,0.0,-0.7,-1.0,-2.0,-2.7,null,null,-0.7,-0.7,-1.0,-2.0,-3.3,-3.7],"reference":[1.5,2.7,3.6,4.5,5.4,6.1,6.1,5.8,4.2,2.6,1.1,0.4,0.3,0.1,-0.1,-0.2,-0.4,-0.6,-1.1,-1.6,-2.0,-2.1,-2.1,-2.0,-1.9,-1.9,-2.3,-2.7,-2.9,-2.9]},"models":{"whisper":"saywell 0.1.0","posteriors":"saywell 0.1.0 fa2f2dcd1e","pitch":"saywell 0.1.0","neural":"saywell 0.1.0 784b86d590","detector":"saywell 0.1.0 dfd87e7aa5","forest":"saywell 0.1.0 11a4bc3e37","rater":"saywell 0.1.0 b36d8e1362","fluency":"saywell 0.1.0 6e7425ce1f","dtw":"saywell 0.1.0 03f072e21b","lips":"saywell 0.1.0"}}');
INSERT INTO "results" VALUES(4,'{"status":"scored","text":"The light is very good.","duration":1.79,"scores":{"overall":100,"accuracy":100,"fluency":100,"prosody":100,"completeness":100},"words":[{"text":"The","start":0.18,"end":0.26,"score":100,"stress":100,"error":null,"stress_error":false,"guessed":false,"span":[0,3],"phones":[{"phone":"DH","ipa":"ð","start":0.18,"end":0.22,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null},{"phone":"AH","ipa":"ə","start":0.22,"end":0.26,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":0,"formants":null}]},{"text":"light","start":0.26,"end":0.6,"score":100,"stress":100,"error":null,"stress_error":false,"guessed":false,"span":[4,9],"phones":[{"phone":"L","ipa":"l","start":0.26,"end":0.4,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null},{"phone":"AY","ipa":"aɪ","start":0.4,"end":0.54,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":1,"formants":null},{"phone":"T","ipa":"t","start":0.54,"end":0.6,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null}]},{"text":"is","start":0.6,"end":0.8,"score":100,"stress":100,"error":null,"stress_error":false,"guessed":false,"span":[10,12],"phones":[{"phone":"IH","ipa":"ɪ","start":0.6,"end":0.7,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":1,"formants":null},{"phone":"Z","ipa":"z","start":0.7,"end":0.8,"score":99,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null}]},{"text":"very","start":0.8,"end":1.08,"score":100,"stress":100,"error":null,"stress_error":false,"guessed":false,"span":[13,17],"phones":[{"phone":"V","ipa":"v","start":0.8,"end":0.86,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null},{"phone":"EH","ipa":"ɛ","start":0.86,"end":0.94,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":1,"formants":null},{"phone":"R","ipa":"ɹ","start":0.94,"end":1.0,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null},{"phone":"IY","ipa":"i","start":1.0,"end":1.08,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":0,"formants":null}]},{"text":"good","start":1.08,"end":1.52,"score":100,"stress":100,"error":null,"stress_error":false,"guessed":false,"span":[18,22],"phones":[{"phone":"G","ipa":"ɡ","start":1.08,"end":1.18,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null},{"phone":"UH","ipa":"ʊ","start":1.18,"end":1.36,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":1,"formants":null},{"phone":"D","ipa":"d","start":1.36,"end":1.52,"score":100,"error":null,"heard":null,"heard_ipa":null,"confidence":null,"grade":"correct","diagnosis":null,"stress":null,"formants":null}]}],"insertions":[],"fluency":{"speech_rate":10.45,"articulation_rate":10.45,"phonation_ratio":1.0,"mean_run":14.0,"mean_pause":0.0,"word_duration_ratio":1.11},"intonation":{"score":72,"distance":1.06,"source":"predicted","times":[0.25,0.29,0.33,0.37,0.41,0.45,0.49,0.53,0.57,0.61,0.65,0.69,0.73,0.77,0.81,0.85,0.89,0.93,0.97,1.01,1.05,1.09,1.13,1.17,1.21,1.25,1.29,1.33,1.37],"learner":[-0.3,-1.0,-0.7,1.0,1.7,2.7,3.0,3.3,3.0,null,-0.3,-1.3,-2.0,null,null,2.0,2.3,1.7,0.3,-1.3,-2.3,-3.3,null,null,1.0,1.0,0.0,-3.0,-5.3],"reference":[1.2,1.6,2.0,2.4,2.8,3.0,3.0,2.9,2.3,1.8,1.3,0.9,0.8,0.6,0.4,0.3,0.1,-0.2,-1.0,-1.8,-2.2,-2.3,-2.2,-2.1,-1.9,-2.5,-3.1,-3.7,-3.7]},"models":{"whisper":"saywell 0.1.0","posteriors":"saywell 0.1.0 fa2f2dcd1e","pitch":"saywell 0.1.0","neural":"saywell 0.1.0 784b86d590","detector":"saywell 0.1.0 dfd87e7aa5","forest":"saywell 0.1.0 11a4bc3e37","rater":"saywell 0.1.0 b36d8e1362","fluency":"saywell 0.1.0 6e7425ce1f","dtw":"saywell 0.1.0 03f072e21b","lips":"saywell 0.1.0"}}');
INSERT INTO "results" VALUES(5,'{"status":"rejected","reason":"unreadable","message":"The file is damaged or is not a recording. Record it again."}');
CREATE TABLE submissions (
    attempt INTEGER PRIMARY KEY REFERENCES attempts ON DELETE CASCADE,
    work INTEGER NOT NULL REFERENCES work ON DELETE CASCADE,
    item TEXT NOT NULL,
    held TEXT,
    discarded INTEGER NOT NULL DEFAULT 0,
    asked INTEGER NOT NULL DEFAULT 0,
    given REAL,
    overturned TEXT NOT NULL DEFAULT '[]',
    stale INTEGER NOT NULL DEFAULT 0,
    tally TEXT
);
INSERT INTO "submissions" VALUES(1,1,'d870eefef3d9',NULL,0,0,NULL,'[]',0,'{"scores":{"overall":91,"accuracy":92,"fluency":100,"prosody":99,"completeness":100},"words_correct":4,"seconds":1.3,"flagged":[1],"unsure":false,"sounds":{"DH":[1,0],"AH":[1,0],"L":[1,1],"AY":[1,0],"T":[1,0],"IH":[1,0],"Z":[1,0],"V":[1,0],"EH":[1,0],"R":[1,0],"IY":[1,0],"G":[1,0],"UH":[1,0],"D":[1,0]}}');
INSERT INTO "submissions" VALUES(2,2,'d870eefef3d9',NULL,0,0,NULL,'[]',0,'{"scores":{"overall":100,"accuracy":100,"fluency":100,"prosody":100,"completeness":100},"words_correct":5,"seconds":1.16,"flagged":[],"unsure":false,"sounds":{"DH":[1,0],"AH":[1,0],"L":[1,0],"AY":[1,0],"T":[1,0],"IH":[1,0],"Z":[1,0],"V":[1,0],"EH":[1,0],"R":[1,0],"IY":[1,0],"G":[1,0],"UH":[1,0],"D":[1,0]}}');
CREATE TABLE telegram_bots (id INTEGER PRIMARY KEY, username TEXT NOT NULL, seen REAL NOT NULL);
INSERT INTO "telegram_bots" VALUES(7012345678,'saywell_test_bot',1.79891251814263272287e+09);
CREATE TABLE telegram_chats (
    chat INTEGER PRIMARY KEY,
    learner INTEGER NOT NULL UNIQUE REFERENCES learners ON DELETE CASCADE,
    item TEXT,
    remind_at REAL
);
INSERT INTO "telegram_chats" VALUES(1001,4,NULL,1.79899891824869871139e+09);
CREATE TABLE telegram_messages (
    chat INTEGER NOT NULL REFERENCES telegram_chats ON DELETE CASCADE,
    message INTEGER NOT NULL,
    exercise INTEGER REFERENCES exercises ON DELETE CASCADE,
    item TEXT,
    PRIMARY KEY (chat, message)
) WITHOUT ROWID;
INSERT INTO "telegram_messages" VALUES(1001,5,1,NULL);
INSERT INTO "telegram_messages" VALUES(1001,6,1,NULL);
INSERT INTO "telegram_messages" VALUES(1001,8,2,NULL);
INSERT INTO "telegram_messages" VALUES(1001,9,2,NULL);
INSERT INTO "telegram_messages" VALUES(1001,11,4,NULL);
INSERT INTO "telegram_messages" VALUES(1001,12,4,NULL);
CREATE TABLE telegram_updates (
    id INTEGER PRIMARY KEY,
    bot INTEGER NOT NULL,
    update_id INTEGER,
    chat INTEGER,
    body TEXT,
    tries INTEGER NOT NULL DEFAULT 0,
    received REAL NOT NULL,
    UNIQUE (bot, update_id)
);
INSERT INTO "telegram_updates" VALUES(1,7012345678,900000,NULL,NULL,0,1.79891251818644475933e+09);
INSERT INTO "telegram_updates" VALUES(2,7012345678,900001,NULL,NULL,0,1.79891251822787547106e+09);
INSERT INTO "telegram_updates" VALUES(3,7012345678,900002,NULL,NULL,0,1.7989125184624576569e+09);
INSERT INTO "telegram_updates" VALUES(4,7012345678,900003,NULL,NULL,0,1.79891251904813551901e+09);
INSERT INTO "telegram_updates" VALUES(5,7012345678,900004,NULL,NULL,0,1.79891251934631729125e+09);
INSERT INTO "telegram_updates" VALUES(6,7012345678,900005,NULL,NULL,0,1798912520.23028);
CREATE TABLE tips_given (
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    sound TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (learner, sound)
) WITHOUT ROWID;
INSERT INTO "tips_given" VALUES(2,'L',0);
INSERT INTO "tips_given" VALUES(4,'L',0);
CREATE TABLE turns (
    id INTEGER PRIMARY KEY,
    attempt INTEGER NOT NULL UNIQUE REFERENCES attempts ON DELETE CASCADE,
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    observation TEXT,
    action TEXT,
    thumb INTEGER NOT NULL DEFAULT 0,
    feedback TEXT NOT NULL,
    next INTEGER REFERENCES exercises ON DELETE SET NULL
);
INSERT INTO "turns" VALUES(1,1,2,NULL,NULL,0,'{"advice":{"corrections":[{"kind":"substituted","grade":"deviation","word":1,"phone":0,"sound":"L","heard":"R","problem":{"spans":[{"text":"light","emphasis":true},{"text":" sounded like ","emphasis":false},{"text":"right","emphasis":true},{"text":".","emphasis":false}]},"tip":{"spans":[{"text":"Touch the ridge behind your top teeth with your tongue, and keep it there.","emphasis":false}]}}],"praise":{"spans":[{"text":"Your /ɹ/ in ","emphasis":false},{"text":"very","emphasis":true},{"text":" was clear.","emphasis":false}]},"lips":[]},"coaching":null,"sound":null,"before":null,"level":null}',NULL);
INSERT INTO "turns" VALUES(2,2,3,NULL,NULL,0,'{"advice":{"corrections":[],"praise":{"spans":[{"text":"Nice work. That was easy to understand.","emphasis":false}]},"lips":[]},"coaching":null,"sound":null,"before":null,"level":null}',NULL);
INSERT INTO "turns" VALUES(3,3,4,'{"time":1798912518.50477,"scores":{"DH":100.0,"AH":100.0,"L":45.0,"AY":100.0,"T":100.0,"IH":100.0,"Z":99.0,"V":45.0,"EH":100.0,"R":100.0,"IY":100.0,"G":100.0,"UH":100.0,"D":100.0,"stress":100.0},"sound":"L","severity":"deviation","error":"consonant","target":null,"drill":false,"followed":true}','explain',1,'{"advice":{"corrections":[{"kind":"substituted","grade":"deviation","word":1,"phone":0,"sound":"L","heard":"R","problem":{"spans":[{"text":"light","emphasis":true},{"text":" sounded like ","emphasis":false},{"text":"right","emphasis":true},{"text":".","emphasis":false}]},"tip":{"spans":[{"text":"Touch the ridge behind your top teeth with your tongue, and keep it there.","emphasis":false}]}},{"kind":"substituted","grade":"deviation","word":3,"phone":0,"sound":"V","heard":"B","problem":{"spans":[{"text":"very","emphasis":true},{"text":" sounded like ","emphasis":false},{"text":"berry","emphasis":true},{"text":".","emphasis":false}]},"tip":{"spans":[{"text":"Do not close your lips. Let the air pass between your teeth and lip.","emphasis":false}]}}],"praise":{"spans":[{"text":"Your /ð/ in ","emphasis":false},{"text":"The","emphasis":true},{"text":" was clear.","emphasis":false}]},"lips":[]},"coaching":{"spans":[{"text":"Another way to make /l/: At the end of a word, finish with the tip of your tongue up. Then read it again.","emphasis":false}]},"sound":"L","before":null,"level":null}',1);
INSERT INTO "turns" VALUES(4,4,4,'{"time":1798912519.082312,"scores":{"DH":100.0,"AH":100.0,"L":100.0,"AY":100.0,"T":100.0,"IH":100.0,"Z":99.0,"V":100.0,"EH":100.0,"R":100.0,"IY":100.0,"G":100.0,"UH":100.0,"D":100.0,"stress":100.0},"sound":null,"severity":"correct","error":"none","target":null,"drill":false,"followed":true}','encourage',0,'{"advice":{"corrections":[],"praise":{"spans":[{"text":"Very good. I found nothing to fix.","emphasis":false}]},"lips":[]},"coaching":{"spans":[{"text":"Your practice is worth it. Keep going with a new sentence.","emphasis":false}]},"sound":null,"before":83,"level":null}',3);
CREATE TABLE versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    assignment INTEGER NOT NULL REFERENCES assignments ON DELETE CASCADE,
    plan TEXT NOT NULL,
    created REAL NOT NULL
);
INSERT INTO "versions" VALUES(1,1,'{"title":"Read aloud","items":[{"text":"The light is very good.","model":null}],"accent":"any","sounds":[],"weights":null,"attempts":3,"keep":"best","hold":false}',1.79891251173788404467e+09);
INSERT INTO "versions" VALUES(2,1,'{"title":"Week one","items":[{"text":"The light is very good.","model":"e1ca9030e7d7bfb15bc3b34bbc664c7f3a12110c24e37f8f0026b1d192a557a2"}],"accent":"any","sounds":[],"weights":null,"attempts":3,"keep":"best","hold":false}',1.7989125141981973648e+09);
CREATE TABLE work (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    assignment INTEGER NOT NULL REFERENCES assignments ON DELETE CASCADE,
    member INTEGER NOT NULL REFERENCES members ON DELETE CASCADE,
    version INTEGER NOT NULL REFERENCES versions,
    extra_attempts INTEGER NOT NULL DEFAULT 0,
    override REAL,
    comment TEXT NOT NULL DEFAULT '',
    checked INTEGER NOT NULL DEFAULT 0,
    standing TEXT NOT NULL DEFAULT '{}',
    UNIQUE (assignment, member)
);
INSERT INTO "work" VALUES(1,1,2,2,0,71.5,'Better! Mind your /l/ – “light”.',1,'{"mark":91.0,"counted":{"d870eefef3d9":1},"wcpm":185,"sounds":{"DH":[1,0],"AH":[1,0],"L":[1,1],"AY":[1,0],"T":[1,0],"IH":[1,0],"Z":[1,0],"V":[1,0],"EH":[1,0],"R":[1,0],"IY":[1,0],"G":[1,0],"UH":[1,0],"D":[1,0]},"retried":null,"doubts":[],"recordings":1,"last":1798912515.0197334}');
INSERT INTO "work" VALUES(2,1,3,2,0,NULL,'',0,'{"mark":100.0,"counted":{"d870eefef3d9":2},"wcpm":259,"sounds":{"DH":[1,0],"AH":[1,0],"L":[1,0],"AY":[1,0],"T":[1,0],"IH":[1,0],"Z":[1,0],"V":[1,0],"EH":[1,0],"R":[1,0],"IY":[1,0],"G":[1,0],"UH":[1,0],"D":[1,0]},"retried":null,"doubts":[],"recordings":1,"last":1798912516.091775}');
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE INDEX learners_exercise ON learners (exercise);
CREATE INDEX exercises_learner ON exercises (learner);
CREATE INDEX exercises_parent ON exercises (parent);
CREATE INDEX attempts_learner ON attempts (learner);
CREATE INDEX attempts_exercise ON attempts (exercise);
CREATE INDEX attempts_course ON attempts (course) WHERE course IS NOT NULL;
CREATE INDEX attempts_sha256 ON attempts (sha256);
CREATE INDEX attempts_pending ON attempts (created) WHERE status = 'pending';
CREATE INDEX turns_learner ON turns (learner);
CREATE INDEX turns_next ON turns (next);
CREATE INDEX members_subject ON members (subject);
CREATE INDEX assignments_token ON assignments (token);
CREATE INDEX versions_assignment ON versions (assignment);
CREATE INDEX work_member ON work (member);
CREATE INDEX work_version ON work (version);
CREATE INDEX submissions_work ON submissions (work);
CREATE INDEX submissions_stale ON submissions (attempt) WHERE stale;
CREATE INDEX fingerprints_item ON fingerprints (item);
CREATE INDEX outbox_due ON outbox (due) WHERE due IS NOT NULL;
CREATE INDEX lti_tickets_expires ON lti_tickets (expires);
CREATE INDEX lti_sessions_member ON lti_sessions (member);
CREATE INDEX lti_sessions_created ON lti_sessions (created);
CREATE INDEX telegram_updates_chat ON telegram_updates (chat) WHERE chat IS NOT NULL;
CREATE INDEX telegram_updates_received ON telegram_updates (received);
CREATE INDEX telegram_chats_remind_at ON telegram_chats (remind_at) WHERE remind_at IS NOT NULL;
CREATE INDEX telegram_messages_exercise ON telegram_messages (exercise);
CREATE TRIGGER attempts_discard AFTER DELETE ON attempts BEGIN
    INSERT OR IGNORE INTO discarded VALUES (old.id);
END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('lti_platforms',1);
INSERT INTO "sqlite_sequence" VALUES('courses',4);
INSERT INTO "sqlite_sequence" VALUES('learners',5);
INSERT INTO "sqlite_sequence" VALUES('members',3);
INSERT INTO "sqlite_sequence" VALUES('assignments',1);
INSERT INTO "sqlite_sequence" VALUES('versions',2);
INSERT INTO "sqlite_sequence" VALUES('work',2);
INSERT INTO "sqlite_sequence" VALUES('attempts',6);
INSERT INTO "sqlite_sequence" VALUES('exercises',4);
COMMIT;
