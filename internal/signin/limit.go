package signin

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/playerkeep/playerkeep/internal/problem"
)

// maxAddresses bounds the limiter's memory. The address unheard of for longest is forgotten.
const maxAddresses = 1 << 16

// AddressLimit limits requests that have no credentials by where they come from.
type AddressLimit struct {
	perMinute int
	proxies   []netip.Prefix
	buckets   *lru.Cache[netip.Addr, *rate.Limiter]
}

// NewAddressLimit believes X-Forwarded-For only from the proxies, which are addresses or CIDR ranges.
func NewAddressLimit(perMinute int, proxies []string) (limit *AddressLimit, err error) {
	if perMinute < 1 {
		return nil, fmt.Errorf("the guest logins a minute must be at least 1, not %d", perMinute)
	}
	limit = &AddressLimit{perMinute: perMinute}
	for _, proxy := range proxies {
		network, err := netip.ParsePrefix(proxy)
		if address, notOne := netip.ParseAddr(proxy); notOne == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("the trusted proxy %q must be an address, or a range such as 10.0.0.0/8", proxy)
		}
		limit.proxies = append(limit.proxies, network)
	}
	limit.buckets, err = lru.New[netip.Addr, *rate.Limiter](maxAddresses)
	return limit, err
}

// Take counts a request, or refuses it.
func (l *AddressLimit) Take(r *http.Request) error {
	source := l.Subscriber(r)
	bucket := rate.NewLimiter(rate.Limit(l.perMinute)/60, l.perMinute)
	if known, found := l.buckets.Get(source); found {
		bucket = known
	} else if known, found, _ := l.buckets.PeekOrAdd(source, bucket); found {
		bucket = known
	}
	if !bucket.Allow() {
		return problem.RateLimited.With("too many guest logins from this address").After(time.Minute / time.Duration(l.perMinute))
	}
	return nil
}

// Subscriber returns the address that a request is counted under. In IPv6 one subscriber has a whole /64.
func (l *AddressLimit) Subscriber(r *http.Request) netip.Addr {
	source := l.source(r)
	if source.Is6() {
		return netip.PrefixFrom(source, 64).Masked().Addr()
	}
	return source
}

// source is the nearest hop that is not a trusted proxy. What stands before it, the client may have written.
func (l *AddressLimit) source(r *http.Request) netip.Addr {
	source := parseHop(r.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		next := parseHop(strings.TrimSpace(hop))
		if !next.IsValid() || !slices.ContainsFunc(l.proxies, func(proxy netip.Prefix) bool { return proxy.Contains(source) }) {
			break
		}
		source = next
	}
	return source
}

func parseHop(hop string) netip.Addr {
	address, _ := netip.ParseAddr(hop)
	if withPort, err := netip.ParseAddrPort(hop); err == nil {
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}
