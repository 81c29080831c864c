BEGIN TRANSACTION;
CREATE TABLE documents (
    id TEXT, origin TEXT, reading INTEGER, derived INTEGER, PRIMARY KEY (id, origin)
) WITHOUT ROWID;
INSERT INTO "documents" VALUES('1','file:///docs/a.csv',2,0);
CREATE TABLE found (origin TEXT, source TEXT, visit INTEGER, PRIMARY KEY (origin, source));
INSERT INTO "found" VALUES('file:///docs/a.csv','file:///docs',1);
CREATE TABLE names (origin TEXT PRIMARY KEY, name TEXT UNIQUE, digest TEXT);
INSERT INTO "names" VALUES('file:///docs/a.csv','file:///docs/a.csv','0000000000000000000000000000000000000000000000000000000000000000');
CREATE TABLE origins (origin TEXT PRIMARY KEY, stamp TEXT, memo TEXT, reading INTEGER, error TEXT);
INSERT INTO "origins" VALUES('file:///docs/a.csv','[1,false,"dmy",null,null,{}]','20 1700000000000000000',2,NULL);
CREATE TABLE revision (revision TEXT);
INSERT INTO "revision" VALUES('7 1');
CREATE TABLE sources (source TEXT PRIMARY KEY, options TEXT NOT NULL, readers INTEGER DEFAULT 1);
INSERT INTO "sources" VALUES('file:///docs','{"date_order":"dmy"}',1);
CREATE INDEX documents_by_origin ON documents (origin);
CREATE INDEX names_by_digest ON names (digest);
CREATE INDEX origins_by_memo ON origins (memo);
COMMIT;
PRAGMA user_version = 2;
