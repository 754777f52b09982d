SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.hatbus_sync (
    name text NOT NULL,
    version integer NOT NULL,
    run bigint NOT NULL,
    filled integer NOT NULL,
    state text NOT NULL
);
CREATE TABLE public.orders (
    id integer NOT NULL,
    customer text,
    amount numeric(8,2),
    updated_at timestamp with time zone
);
INSERT INTO public.hatbus_sync VALUES ('orders', 1, 1, 1, '{"source":"postgres \"public\".\"orders\"","shape":"799788b7cb6a0249","method":"watermark","key":["id"],"cursor":["updated_at"],"position":1709280000000000}');
INSERT INTO public.orders VALUES (1, 'Ayşe', 10.50, '2024-01-01 08:00:00+00');
INSERT INTO public.orders VALUES (2, 'Zoë', 20.00, '2024-01-15 08:00:00+00');
INSERT INTO public.orders VALUES (3, NULL, NULL, '2024-02-01 08:00:00+00');
INSERT INTO public.orders VALUES (4, '', -0.25, '2024-02-15 08:00:00+00');
INSERT INTO public.orders VALUES (5, 'Deniz', 50.00, '2024-03-01 08:00:00+00');
ALTER TABLE ONLY public.hatbus_sync
    ADD CONSTRAINT hatbus_sync_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
