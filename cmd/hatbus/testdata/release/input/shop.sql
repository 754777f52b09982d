CREATE TABLE orders (id integer PRIMARY KEY, customer text, amount decimal(8, 2), updated_at timestamptz);
INSERT INTO orders VALUES
  (1, 'Ayşe', 10.50, '2024-01-01 08:00:00+00'),
  (2, 'Zoë', 20, '2024-01-15 08:00:00+00'),
  (3, NULL, NULL, '2024-02-01 08:00:00+00'),
  (4, '', -0.25, '2024-02-15 08:00:00+00'),
  (5, 'Deniz', 50, '2024-03-01 08:00:00+00');
