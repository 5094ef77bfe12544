/**
 * The built product as its users meet it: through the launcher, stock clients and sockets. Only the architecture test
 * looks at Tarry's classes.
 */
package io.tarry.it;
