/** One scenario of producing, delaying and consuming in a group, run through each client library. */
package io.tarry.it.clients;
