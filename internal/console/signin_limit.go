package console

import (
	"net/http"
	"net/netip"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/signin"
)

const (
	triesPerAddress = 30
	// maxBuckets bounds the limiter's memory.
	maxBuckets = 1 << 17
)

type allowance struct{ burst, perMinute int }

// One address gets a tenth of a name's tries, so that it cannot use them up for everyone.
var (
	fromOneAddress    = allowance{burst: 10, perMinute: 1}
	fromAllAddresses  = allowance{burst: 100, perMinute: 10}
	fromKnownBrowsers = allowance{burst: 10, perMinute: 10}
)

// tries names a bucket.
type tries struct {
	allowance
	name    string
	address netip.Addr
}

// signInLimit counts tries, alike for names that exist and names that do not.
type signInLimit struct {
	addresses *signin.AddressLimit

	mu      sync.Mutex
	buckets *lru.Cache[tries, *rate.Limiter]
}

func newSignInLimit(proxies []string) *signInLimit {
	return &signInLimit{
		addresses: must(signin.NewAddressLimit(triesPerAddress, proxies)),
		buckets:   must(lru.New[tries, *rate.Limiter](maxBuckets)),
	}
}

// allows gives the browsers that are known for a name a bucket which no stranger can empty.
func (l *signInLimit) allows(r *http.Request, name string, knownBrowser bool) bool {
	if api.CheckOperator(name) != nil {
		name = ""
	}
	if knownBrowser && l.take(tries{allowance: fromKnownBrowsers, name: name}) {
		return true
	}
	return l.addresses.Take(r) == nil &&
		l.take(tries{fromOneAddress, name, l.addresses.Subscriber(r)}) &&
		l.take(tries{allowance: fromAllAddresses, name: name})
}

// forgive forgets the tries of an address that has found the password.
func (l *signInLimit) forgive(r *http.Request, name string) {
	l.buckets.Remove(tries{fromOneAddress, name, l.addresses.Subscriber(r)})
}

func (l *signInLimit) take(t tries) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket, found := l.buckets.Get(t)
	if !found {
		bucket = rate.NewLimiter(rate.Limit(t.perMinute)/60, t.burst)
		// A name may be a slice of a whole form.
		t.name = strings.Clone(t.name)
		l.buckets.Add(t, bucket)
	}
	return bucket.Allow()
}
