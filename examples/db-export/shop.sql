-- A shop with 20,000 orders, most of them in one region.
CREATE SCHEMA shop;

CREATE TABLE shop.orders (
  region text,
  number bigint,
  placed date NOT NULL,
  amount numeric(12, 2) NOT NULL,
  note   text,
  PRIMARY KEY (region, number)
);

INSERT INTO shop.orders
SELECT CASE n % 10 WHEN 0 THEN 'east' WHEN 1 THEN 'west' ELSE 'north' END,
       n,
       date '2027-01-01' + n % 59,
       n * 37 % 50000 / 100.0,
       CASE n % 50 WHEN 0 THEN 'gift, wrapped' END
FROM generate_series(1, 20000) AS n;

CREATE PROCEDURE shop.totals_by_region(since date, INOUT totals refcursor) LANGUAGE plpgsql AS $$
BEGIN
  OPEN totals FOR
    SELECT region, count(*) AS orders, sum(amount) AS amount
    FROM shop.orders WHERE placed >= since GROUP BY region ORDER BY region;
END
$$;

ANALYZE shop.orders;
