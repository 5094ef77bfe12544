/** Stock clients on listeners that require a login, with valid credentials and without. */
package io.tarry.it.security;
