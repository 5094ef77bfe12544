/**
 * Starts brokers as processes and talks to them as users do: with stock clients, or byte by byte.
 * Uses none of Tarry's classes.
 */
package io.tarry.it.harness;
