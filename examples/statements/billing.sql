CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE invoices (number INTEGER PRIMARY KEY, customer INTEGER NOT NULL, issued DATE NOT NULL, cents INTEGER NOT NULL);
CREATE INDEX invoices_in_order ON invoices (customer, number);

INSERT INTO customers VALUES (1, 'Müller & Söhne'), (2, 'Harbour Tools');

-- Customer 3 is missing, so the join loses invoice 104.
INSERT INTO invoices VALUES
  (101, 1, '2027-03-01', 18420),
  (102, 2, '2027-03-04', 120000),
  (103, 1, '2027-03-19', -1250),
  (104, 3, '2027-03-28', 700);
