/** One story of producing, delaying and consuming in a group, told through each client library. */
package io.tarry.it.clients;
